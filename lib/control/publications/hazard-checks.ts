import { createHash } from 'node:crypto';
import type { PublicationCheck } from '@/lib/model/publications/api';
import type { WriteHazard } from '@/lib/model/publications/write-hazards';
import { listNames, listTables } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';

const MOST_TOLD = 20;
const EFFECT = "the application's own updates and deletes on it fail";

type Group = [WriteHazard, ...WriteHazard[]];

/** None where a column list, or on Postgres 18 a generated column, would then break the same writes. */
function fullIdentitySql(hazards: Group): string | undefined {
  if (hazards.some(({ table, rule }) => table.listedColumns ?? rule?.columns ?? table.generatedColumns.length > 0))
    return undefined;
  return hazards.map(({ table }) => `alter table ${quoteTable(table)} replica identity full;`).join('\n');
}

/** The present identity stays in front, so that other filters and subscribers still find their columns in it. */
function widerIdentityStatements({ table, columns }: WriteHazard): string[] {
  const key = [...(table.identity === 'full' ? [] : table.identity), ...columns];
  // Postgres cuts a name at 63 bytes, which would make those of two partitions collide.
  const digest = createHash('sha256')
    .update(JSON.stringify([table.name, key]))
    .digest('hex')
    .slice(0, 8);
  const index = quoteName(`${table.name.replace(/\W/g, '').slice(0, 40)}_identity_${digest}`);
  const name = quoteTable(table);
  return [
    ...columns
      .filter((column) => table.nullableColumns.includes(column))
      .map((column) => `alter table ${name} alter ${quoteName(column)} set not null;`),
    `create unique index ${index} on ${name} (${quoteNames(key)});`,
    `alter table ${name} replica identity using index ${index};`,
  ];
}

/** The way to keep a filter that reads columns outside the replica identity. */
function keepFilter(hazards: Group, columns: string): Pick<PublicationCheck, 'fix' | 'sql'> {
  const [{ table, rule }] = hazards;
  const later = table.lineage.length > 1 ? ' A partition that is made later needs the same.' : '';
  const full = fullIdentitySql(hazards);
  if (full) return { fix: `Or run this on the source, which logs each old row whole.${later}`, sql: full };
  const omits = (list: string[] | null | undefined, { columns: needed }: WriteHazard): boolean =>
    needed.some((column) => list?.includes(column) === false);
  // A list has to cover the identity, so the SQL would break the application's writes the moment that it ran.
  if (hazards.some((hazard) => omits(hazard.table.listedColumns, hazard))) {
    return {
      fix: `Or first publish ${columns} in every column list on this table, without the filter. This check then gives the SQL for a wider replica identity.`,
    };
  }
  const listToo = hazards.some((hazard) => omits(rule?.columns, hazard))
    ? `add ${columns} to the column list and `
    : '';
  const nullable = hazards.flatMap((one) => one.columns.filter((name) => one.table.nullableColumns.includes(name)));
  const notNull =
    nullable.length > 0
      ? ` It also forbids NULL in ${listNames([...new Set(nullable)])}, so fill in any such value first. If NULL must stay, publish all columns instead.`
      : '';
  return {
    fix: `Or ${listToo}run this on the source, which adds ${columns} to the replica identity and holds up the table's queries while it builds an index.${notNull}${later}`,
    sql: ['begin;', ...hazards.flatMap(widerIdentityStatements), 'commit;'].join('\n'),
  };
}

function describe(hazards: Group): Omit<PublicationCheck, 'severity'> {
  const [{ cause, rule, table }] = hazards;
  const tables = listTables(hazards.map((hazard) => hazard.table));
  const columns = listNames([...new Set(hazards.flatMap((hazard) => hazard.columns))]);
  const at = (field: 'columns' | 'rowFilter'): PublicationCheck['at'] =>
    rule && { table: { schema: rule.schema, name: rule.name }, field };
  const sql = fullIdentitySql(hazards);
  switch (cause) {
    case 'no_identity':
      return {
        code: 'no_replica_identity',
        message: `There is no usable replica identity on ${tables}. While such a table is published, ${EFFECT}.`,
        fix: `Add a primary key, leave the table out, or publish only inserts${sql ? '. Or run this on the source, which logs each old row whole.' : '.'}`,
        sql,
      };
    case 'row_filter': {
      const kept = keepFilter(hazards, columns);
      return {
        code: 'row_filter_outside_identity',
        message: `The row filter reads ${columns}, outside the replica identity of ${tables}. With that filter, ${EFFECT}.`,
        fix: `Filter on the key only, or publish only inserts. ${kept.fix}`,
        sql: kept.sql,
        at: at('rowFilter'),
      };
    }
    case 'column_list':
      return {
        code: 'column_list_omits_identity',
        ...(table.identity === 'full'
          ? {
              message: `The replica identity of ${tables} is FULL, which allows no column list. With one, ${EFFECT}.`,
              fix: 'Publish all columns, publish only inserts, or make a primary key the replica identity.',
            }
          : {
              message: `The column list omits ${columns}, part of the replica identity of ${tables}. With that list, ${EFFECT}.`,
              fix: `Add ${columns} to the list, or publish only inserts.`,
            }),
        at: at('columns'),
      };
    case 'generated_column':
      return {
        code: 'generated_column_in_identity',
        message: `The replica identity of ${tables} includes the generated ${columns}, which is not published. While such a table is published, ${EFFECT}.`,
        fix: 'Make a primary key with no generated column the replica identity, leave the table out, or publish only inserts.',
      };
  }
}

/** One check for each rule at fault, and one for all the tables that are at fault whatever their rule. */
export function describeHazards(
  hazards: WriteHazard[],
  severity: PublicationCheck['severity'] = 'warning',
): PublicationCheck[] {
  const groups = new Map<string, Group>();
  for (const hazard of hazards) {
    const { cause, rule, table } = hazard;
    const isOfRule = rule && (cause === 'row_filter' || cause === 'column_list');
    const key = isOfRule ? `${cause} ${String(table.identity === 'full')} ${tableKey(rule)}` : cause;
    const group = groups.get(key);
    if (group) group.push(hazard);
    else groups.set(key, [hazard]);
  }
  return [...groups.values()].slice(0, MOST_TOLD).map((group) => ({ ...describe(group), severity }));
}
