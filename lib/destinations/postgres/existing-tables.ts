import type pg from 'pg';
import type { DestinationInspection, DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { listTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { keyColumns, type ColumnShape, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { misfit, unfilled } from './alter-columns';
import { parseClaim } from './claimed-columns';
import {
  declareColumns,
  readColumnsOfTables,
  readFitTest,
  type DeclaredColumn,
  type StoredColumn,
} from './column-types';
import { destinationName } from './definition';
import { findMissingRights, type WrittenTable } from './existing-rights';
import { FORMER_COLUMNS, IDLE_CLAIMS, ROOT } from './ownership';
import { lineageOf, treeOf } from './stored-table';
import { readLookups } from './table-key';
import {
  findRefusals,
  findSilenced,
  GRANT_ADVICE,
  readReplicaMode,
  readUserRules,
  silencing,
  type UserRule,
} from './user-rules';

interface ExistingRow {
  ordinal: number;
  /** Null where only a claim is left. */
  oid: number | null;
  ownerPipelineId: string | null;
  isIdle: boolean;
  isTable: boolean;
  isOwnedByRole: boolean;
  formerColumns: string[];
  /** Of its claim, if it has one. */
  columnNames: (string | null)[] | null;
  root: TableName | null;
}

interface Present extends Omit<ExistingRow, 'oid'>, WrittenTable {
  shape: TableShape;
  /** No pipeline made it. */
  isUsers: boolean;
}

export const asArrays = (tables: TableName[]): string[][] => [
  tables.map(({ schema }) => schema),
  tables.map(({ name }) => name),
];

async function readExisting(client: pg.Client, targets: TableName[], readsClaims: boolean): Promise<ExistingRow[]> {
  const claims = readsClaims
    ? `(select *, (pipeline_id, schema_name, table_name) in (${IDLE_CLAIMS}) as is_idle from _tailrace.owned_tables)`
    : `(select '' as schema_name, '' as table_name, '' as pipeline_id, 0::regclass as relation, '{}'::text[] as column_names, false as is_idle where false)`;
  // A claim is on one relation, so a table that someone made in its place belongs to no pipeline.
  const { rows } = await client.query<ExistingRow>(
    `select ordinal::int, c.oid, case when c.oid is null or c.oid = o.relation then o.pipeline_id end as "ownerPipelineId",
            o.is_idle is true as "isIdle", c.relkind in ('r', 'p') as "isTable", pg_has_role(c.relowner, 'usage') as "isOwnedByRole",
            ${FORMER_COLUMNS} as "formerColumns", case when c.oid = o.relation then o.column_names end as "columnNames", ${ROOT} as root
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
  const others = tables.filter((one) => one.isTable && !one.isOwnedByRole && !one.isUsers).map(({ target }) => target);
  if (others.length === 0) return problems;
  return problems.concat({
    code,
    message: `The role ${quoteName(role)} does not own the destination's ${listTables(others)}.`,
    fix: 'Give the pipeline a schema prefix, or run this at the destination as an administrator.',
    sql: others.map((target) => `alter table ${quoteTable(target)} owner to ${quoteName(role)};`).join('\n'),
  });
}

type Findings = Required<Pick<DestinationInspection, 'problems' | 'warnings'>>;

/** The partitions of one table share its columns, and so would repeat what is found of them. */
const distinct = (problems: DestinationProblem[]): DestinationProblem[] => [
  ...new Map(problems.map((problem) => [problem.sql, problem])).values(),
];

/** The columns that users made have to do as they are. */
async function judgeColumns(client: pg.Client, tables: Present[]): Promise<Findings> {
  const columnsOf = await readColumnsOfTables(
    client,
    tables.map(({ oid }) => oid),
  );
  const fits = await readFitTest(
    client,
    [...columnsOf.values()].flatMap((columns) => [...columns.values()]),
  );
  const [problems, warnings]: [DestinationProblem[], DestinationProblem[]] = [[], []];
  const wanting: { table: Present; source: ColumnShape; stored: StoredColumn | undefined }[] = [];
  for (const table of tables) {
    const { oid, shape, root, target, formerColumns } = table;
    const columns = columnsOf.get(oid) ?? new Map<string, StoredColumn>();
    for (const source of shape.columns.filter(({ name }) => !formerColumns.includes(name))) {
      const stored = columns.get(source.name);
      if (stored ? !fits(source, stored) : table.isUsers) wanting.push({ table, source, stored });
    }
    for (const { name, isRequired } of columns.values())
      if (isRequired && !shape.columns.some((column) => column.name === name))
        problems.push(unfilled(root ?? target, name));
  }
  // Some types take a round trip to declare, so each is declared once however many columns have it.
  const typeKey = ({ typeOid, typeModifier }: ColumnShape): string => `${typeOid} ${typeModifier}`;
  const samples = [...new Map(wanting.map(({ source }) => [typeKey(source), source])).values()];
  const declared = new Map((await declareColumns(client, samples)).map((column) => [typeKey(column), column.sql]));
  const misfits: DestinationProblem[] = [];
  for (const { table, source, stored } of wanting) {
    const [column, target] = [{ ...source, sql: declared.get(typeKey(source)) ?? 'text' }, table.root ?? table.target];
    if (stored) misfits.push(misfit(target, { column, stored }));
    else (table.isOwnedByRole ? warnings : problems).push(lacking(target, column, table.isOwnedByRole));
  }
  const why =
    'This pipeline did not create that table, and a schema prefix would leave it alone. To have its rows replaced:';
  return {
    problems: distinct([...misfits, ...problems]).map((problem) => ({
      ...problem,
      fix: `${why} ${problem.fix.replace(/^./, (first) => first.toLowerCase())}`,
    })),
    warnings: distinct(warnings),
  };
}

function lacking(target: TableName, { name, sql }: DeclaredColumn, mayAdd: boolean): DestinationProblem {
  return {
    code: mayAdd ? 'destination_column_added' : 'destination_column_unfit',
    message: `The destination's ${tableLabel(target)} lacks the source's column "${name}".`,
    fix: mayAdd
      ? 'Tailrace will add it, with no default. To define it yourself, run your migration at the destination first.'
      : 'Add it at the destination, since only the owner of the table may.',
    sql: `alter table ${quoteTable(target)} add column ${quoteName(name)} ${sql};`,
  };
}

async function findUnindexed(client: pg.Client, tables: Present[]): Promise<DestinationProblem[]> {
  const keyed = tables
    .map(({ oid, target, shape }) => ({ oid, target, key: keyColumns(shape).map(({ name }) => name) }))
    .filter(({ key }) => key.length > 0);
  const lookups = await readLookups(client, keyed);
  const scanned = keyed.filter(({ oid }) => lookups.get(oid) === 'scan');
  const names = scanned.map(({ target }) => target);
  if (names.length === 0) return [];
  return [
    {
      code: 'destination_key_unindexed',
      message: `No index covers the source's key in the destination's ${listTables(names)}.`,
      fix: 'Each batch of changes will read such a table in full. Tailrace adds no index to a table of yours, so run this at the destination if it is large.',
      sql: scanned.map(({ target, key }) => `create index on ${quoteTable(target)} (${quoteNames(key)});`).join('\n'),
      tables: names,
    },
  ];
}

/** Those of the tables that have a foreign key to one of them, which is checked unless rows are written as a replica's. */
async function findReferring(client: pg.Client, tables: Present[]): Promise<Set<number>> {
  const { rows } = await client.query<{ oid: number }>(
    `with parts as (select relation, unnest(${treeOf('relation')} || ${lineageOf('relation')}) as part from unnest($1::oid[]) relation)
     select distinct relation as oid from parts join pg_constraint on conrelid = part and contype = 'f'
     where confrelid in (select part from parts)`,
    [tables.map(({ oid }) => oid)],
  );
  return new Set(rows.map(({ oid }) => oid));
}

/** An application's schema has triggers and foreign keys on most of its tables, so what they have in common is said once. */
async function judgeRules(client: pg.Client, tables: Present[]): Promise<Findings> {
  const mode = await readReplicaMode(client);
  const rules = await readUserRules(
    client,
    tables.map(({ oid }) => oid),
    mode,
  );
  const rulesOf = new Map(tables.map(({ oid }): [number, UserRule[]] => [oid, []]));
  for (const rule of rules) rulesOf.get(rule.relation)?.push(rule);
  const judge = (find: typeof findRefusals, some: Present[]): DestinationProblem[] =>
    some.flatMap(({ oid, target }) => find(target, rulesOf.get(oid) ?? [], mode));
  const [users, ours] = [tables.filter(({ isUsers }) => isUsers), tables.filter(({ isUsers }) => !isUsers)];
  const targetsOf = (some: Present[]): TableName[] => some.map(({ target }) => target);
  if (mode.grantSql === undefined) {
    const silenced = targetsOf(users.filter((table) => judge(findSilenced, [table]).length > 0));
    const warning = {
      code: 'destination_trigger_silent',
      message: `The triggers and rules of the destination's ${listTables(silenced)} do not fire for replicated rows, as under a subscription.`,
      fix: 'What they did on the source arrives with its rows. They still fire for your own writes.',
      tables: silenced,
    };
    return {
      problems: judge(findRefusals, tables),
      warnings: [...(silenced.length > 0 ? [warning] : []), ...judge(findSilenced, ours)],
    };
  }
  const referring = await findReferring(client, tables);
  const hindered = users.filter((table) => referring.has(table.oid) || judge(findRefusals, [table]).length > 0);
  const refused = hindered.flatMap(({ oid }) => rulesOf.get(oid) ?? []).filter(({ isRefused }) => isRefused);
  const problem = {
    code: 'destination_trigger',
    message: `The role may not set session_replication_role, so foreign keys, triggers or rules of the destination's ${listTables(targetsOf(hindered))} would refuse or change replicated rows.`,
    fix: `Tables are copied side by side, and not in the order of their foreign keys. ${GRANT_ADVICE}`,
    sql: silencing(refused, mode).sql,
    tables: targetsOf(hindered),
  };
  return { problems: [...(hindered.length > 0 ? [problem] : []), ...judge(findRefusals, ours)], warnings: [] };
}

/** Finds the tables that are there already, and what in them would keep the source's rows from arriving as they are. */
export async function inspectExistingTables(
  client: pg.Client,
  shapes: TableShape[],
  { schemaPrefix, role, readsClaims }: { schemaPrefix: string; role: string; readsClaims: boolean },
): Promise<Findings & Pick<DestinationInspection, 'existing'>> {
  const rows = await readExisting(
    client,
    shapes.map((shape) => destinationName(schemaPrefix, shape)),
    readsClaims,
  );
  const found = rows.map((row) => {
    const shape = shapes[row.ordinal - 1] as TableShape;
    const claimed = row.columnNames && parseClaim(row.columnNames, null);
    const isUsers = claimed ? claimed.users !== undefined : row.formerColumns.length === 0;
    const written = [...shape.columns.map(({ name }) => name), ...(claimed?.adopted ?? [])];
    return { ...row, shape, target: destinationName(schemaPrefix, shape), isUsers, written };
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
  const users = tables.filter(({ isUsers }) => isUsers);
  const unclaimed = tables.filter(({ ownerPipelineId }) => ownerPipelineId === null);
  const [rules, columns] = [await judgeRules(client, tables), await judgeColumns(client, unclaimed)];
  const granted = tables.filter(({ isUsers, isOwnedByRole }) => isUsers || isOwnedByRole);
  return {
    existing,
    problems: [
      ...findUnwritable(present, role),
      ...(await findMissingRights(client, granted, role)),
      ...columns.problems,
      ...rules.problems,
    ],
    warnings: [...rules.warnings, ...columns.warnings, ...(await findUnindexed(client, users))],
  };
}
