import type pg from 'pg';
import type { DestinationInspection, DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { listTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { misfit, unfilled } from './alter-columns';
import { declareColumns, readColumnsOfTables, readFitTest } from './column-types';
import { destinationName } from './definition';
import { FORMER_COLUMNS, IDLE_CLAIMS } from './ownership';
import { findRefusals, findSilenced, readReplicaMode, readUserRules } from './user-rules';

interface ExistingRow {
  ordinal: number;
  /** Null where only a claim is left. */
  oid: number | null;
  ownerPipelineId: string | null;
  isIdle: boolean;
  isTable: boolean;
  isOwnedByRole: boolean;
  formerColumns: string[];
}

interface Present extends ExistingRow {
  oid: number;
  shape: TableShape;
  target: TableName;
}

export const asArrays = (tables: TableName[]): string[][] => [
  tables.map(({ schema }) => schema),
  tables.map(({ name }) => name),
];

async function readExisting(client: pg.Client, targets: TableName[], readsClaims: boolean): Promise<ExistingRow[]> {
  const claims = readsClaims
    ? `(select *, (pipeline_id, schema_name, table_name) in (${IDLE_CLAIMS}) as is_idle from _tailrace.owned_tables)`
    : `(select '' as schema_name, '' as table_name, '' as pipeline_id, 0::regclass as relation, false as is_idle where false)`;
  // A claim is on one relation, so a table that someone made in its place belongs to no pipeline.
  const { rows } = await client.query<ExistingRow>(
    `select ordinal::int, c.oid, case when c.oid is null or c.oid = o.relation then o.pipeline_id end as "ownerPipelineId",
            o.is_idle is true as "isIdle", c.relkind in ('r', 'p') as "isTable", pg_has_role(c.relowner, 'usage') as "isOwnedByRole",
            ${FORMER_COLUMNS} as "formerColumns"
     from unnest($1::text[], $2::text[]) with ordinality wanted (schema, name, ordinal)
     left join pg_namespace n on n.nspname = wanted.schema
     left join pg_class c on c.relnamespace = n.oid and c.relname = wanted.name
     left join ${claims} o on o.schema_name = wanted.schema and o.table_name = wanted.name
     where c.oid is not null or o.pipeline_id is not null order by ordinal`,
    asArrays(targets),
  );
  return rows;
}

function findUnwritable(tables: Present[], role: string): DestinationProblem[] {
  const code = 'destination_table_not_replaceable';
  const problems: DestinationProblem[] = tables
    .filter(({ isTable }) => !isTable)
    .map(({ target }) => ({
      code,
      message: `The destination's ${tableLabel(target)} is not a table.`,
      fix: 'Rename it, or give the pipeline a schema prefix.',
    }));
  const others = tables.filter(({ isTable, isOwnedByRole }) => isTable && !isOwnedByRole).map(({ target }) => target);
  if (others.length === 0) return problems;
  return problems.concat({
    code,
    message: `The role ${quoteName(role)} does not own the destination's ${listTables(others)}.`,
    fix: 'Give the pipeline a schema prefix, or run this at the destination as an administrator.',
    sql: others.map((target) => `alter table ${quoteTable(target)} owner to ${quoteName(role)};`).join('\n'),
  });
}

/** The columns that users made have to do as they are. */
async function findUnfitColumns(client: pg.Client, tables: Present[]): Promise<DestinationProblem[]> {
  const columnsOf = await readColumnsOfTables(
    client,
    tables.map(({ oid }) => oid),
  );
  const fits = await readFitTest(
    client,
    [...columnsOf.values()].flatMap((columns) => [...columns.values()]),
  );
  const problems: DestinationProblem[] = [];
  for (const { oid, shape, target, formerColumns } of tables) {
    for (const stored of columnsOf.get(oid)?.values() ?? []) {
      const source = shape.columns.find(({ name }) => name === stored.name);
      if (source && !formerColumns.includes(source.name) && !fits(source, stored))
        problems.push(...(await declareColumns(client, [source])).map((column) => misfit(target, { column, stored })));
      if (!source && stored.isRequired) problems.push(unfilled(target, stored.name));
    }
  }
  const why =
    'This pipeline did not create that table, and a schema prefix would leave it alone. To have its rows replaced:';
  return problems.map((problem) => ({
    ...problem,
    fix: `${why} ${problem.fix.replace(/^./, (first) => first.toLowerCase())}`,
  }));
}

/** Finds the tables that are there already, and what in them would keep the source's rows from arriving as they are. */
export async function inspectExistingTables(
  client: pg.Client,
  shapes: TableShape[],
  { schemaPrefix, role, readsClaims }: { schemaPrefix: string; role: string; readsClaims: boolean },
): Promise<Required<Pick<DestinationInspection, 'existing' | 'problems' | 'warnings'>>> {
  const rows = await readExisting(
    client,
    shapes.map((shape) => destinationName(schemaPrefix, shape)),
    readsClaims,
  );
  const found = rows.map((row) => {
    const shape = shapes[row.ordinal - 1] as TableShape;
    return { ...row, shape, target: destinationName(schemaPrefix, shape) };
  });
  const existing = found.map(({ shape: { schema, name }, target, oid, ownerPipelineId, isIdle }) => ({
    table: { schema, name },
    destinationName: target,
    occupantId: String(oid),
    ownerPipelineId,
    isIdle,
    isDropped: oid === null,
  }));
  const present = found.filter((one): one is Present => one.oid !== null);
  if (present.length === 0) return { existing, problems: [], warnings: [] };

  const tables = present.filter(({ isTable }) => isTable);
  const unclaimed = tables.filter(({ ownerPipelineId }) => ownerPipelineId === null);
  const mode = await readReplicaMode(client);
  const rules = await readUserRules(
    client,
    tables.map(({ oid }) => oid),
    mode,
  );
  const judge = (find: typeof findRefusals): DestinationProblem[] =>
    tables.flatMap(({ oid, target }) =>
      find(
        target,
        rules.filter(({ relation }) => relation === oid),
        mode,
      ),
    );
  return {
    existing,
    problems: [
      ...findUnwritable(present, role),
      ...(await findUnfitColumns(client, unclaimed)),
      ...judge(findRefusals),
    ],
    warnings: judge(findSilenced),
  };
}
