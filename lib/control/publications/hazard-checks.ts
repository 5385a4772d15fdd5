import type { PublicationCheck } from '@/lib/model/api/publications';
import { listNames, listTables } from '@/lib/model/table-list';
import { tableKey } from '@/lib/model/table-name';
import type { WriteHazard } from '@/lib/model/write-hazards';
import { quoteTable } from '@/lib/postgres/identifiers';

const MOST_TOLD = 20;
const EFFECT = "the application's own updates and deletes on it fail";

type Group = [WriteHazard, ...WriteHazard[]];

/** None where a column list would then break the same writes. */
function fullIdentitySql(hazards: Group): string | undefined {
  if (hazards.some(({ table, rule }) => table.hasColumnList || rule?.columns)) return undefined;
  return hazards.map(({ table }) => `alter table ${quoteTable(table)} replica identity full;`).join('\n');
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
    case 'row_filter':
      return {
        code: 'row_filter_outside_identity',
        message: `The row filter reads ${columns}, outside the replica identity of ${tables}. With that filter, ${EFFECT}.`,
        fix: `Filter on the key only, or publish only inserts. ${sql ? 'Or run this on the source, which logs each old row whole.' : `Or make a unique index that includes ${columns} the replica identity.`}`,
        sql,
        at: at('rowFilter'),
      };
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
