import type pg from 'pg';
import type { PublicationCheck, PublishedTable, SourceColumn } from '@/lib/model/api/publications';
import { rowFilterProblem } from '@/lib/model/row-filter';
import { listNames } from '@/lib/model/table-list';
import { tableKey, tableLabel, type TableName } from '@/lib/model/table-name';
import type { TableRule } from '@/lib/model/write-hazards';
import { isComplaint, readFilterColumns } from '@/lib/postgres/row-filter';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { readColumns } from '@/lib/postgres/table-columns';

const FILTER_RULES = "A row filter may use the table's own columns, and built-in operators and immutable functions.";

function badFilter({ schema, name }: TableName, reason: string, fix: string): PublicationCheck {
  return {
    code: 'row_filter_invalid',
    severity: 'blocking',
    message: `The row filter of ${schema}.${name} cannot be used. ${reason}`,
    fix,
    at: { table: { schema, name }, field: 'rowFilter' },
  };
}

export function refusedFilter(table: TableName, { code, message, detail, hint }: pg.DatabaseError): PublicationCheck {
  const fix =
    code === SQLSTATE.undefinedTable ? "Name this table's columns alone, with no table before them." : undefined;
  const said = [`Postgres said: ${message}.`, detail, hint?.replaceAll('the row.', '')].filter(Boolean).join(' ');
  return badFilter(table, said, fix ?? FILTER_RULES);
}

function checkColumns(table: PublishedTable, known: SourceColumn[]): PublicationCheck[] {
  const publishable = new Set(known.filter(({ isGenerated }) => !isGenerated).map(({ name }) => name));
  const strangers = table.columns?.filter((name) => !publishable.has(name)) ?? [];
  if (strangers.length === 0) return [];
  return [
    {
      code: 'column_missing',
      severity: 'blocking',
      message: `${tableLabel(table)} cannot publish ${listNames(strangers)}: there is no such column, or it is generated.`,
      fix: 'Check the spelling and the letter case of the names.',
      at: { table: { schema: table.schema, name: table.name }, field: 'columns' },
    },
  ];
}

/** Checks new column lists and row filters, and learns which columns each filter reads. It needs no grant. */
export async function examineRules(
  client: pg.Client,
  tables: PublishedTable[],
): Promise<{ rules: TableRule[]; checks: PublicationCheck[] }> {
  const columnsOf = await readColumns(
    client,
    tables.filter(({ columns, rowFilter }) => columns ?? rowFilter),
  );
  const checks: PublicationCheck[] = [];
  const rules: TableRule[] = [];
  for (const table of tables) {
    const [known, rule] = [columnsOf.get(tableKey(table)), { ...table, filterColumns: [] as string[] }];
    rules.push(rule);
    if (!known) continue;
    checks.push(...checkColumns(table, known));
    if (!table.rowFilter) continue;
    const problem = rowFilterProblem(table.rowFilter);
    try {
      if (problem) checks.push(badFilter(table, problem, "Write one condition, such as region = 'eu'."));
      else rule.filterColumns = await readFilterColumns(client, table.rowFilter, known);
    } catch (error) {
      if (!isComplaint(error)) throw error;
      checks.push(refusedFilter(table, error));
    }
  }
  return { rules, checks };
}
