import type { Check } from '@/lib/model/api/source';
import { listTables } from '@/lib/model/table-list';
import type { TableName } from '@/lib/model/table-name';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import type { TableRights } from '@/lib/postgres/table-rights';

const MOST_TABLES_IN_A_GRANT = 20;

export interface ReadTable extends TableName, TableRights {
  /** The published ones, and those that the row filter reads. */
  neededColumns: string[];
  hasColumnList: boolean;
}

function lacksSelect({ neededColumns, unreadableColumns }: ReadTable): boolean {
  return neededColumns.some((column) => unreadableColumns.includes(column));
}

function grantsInSchema(schema: string, tables: ReadTable[], role: string, mostNamed: number): string[] {
  const denied = tables.filter(lacksSelect);
  const whole = denied.filter(({ hasColumnList }) => !hasColumnList);
  const target =
    whole.length > mostNamed ? `all tables in schema ${quoteName(schema)}` : whole.map(quoteTable).join(', ');
  return [
    ...(tables.every(({ mayUseSchema }) => mayUseSchema) ? [] : [`usage on schema ${quoteName(schema)}`]),
    ...(whole.length > 0 ? [`select on ${target}`] : []),
    ...denied
      .filter(({ hasColumnList }) => hasColumnList)
      .map((table) => `select (${quoteNames(table.neededColumns)}) on ${quoteTable(table)}`),
  ].map((privilege) => `grant ${privilege} to ${role};`);
}

/** Beyond `mostNamed` tables of one schema, the grant is for the whole schema. */
export function checkRights(tables: ReadTable[], roleName: string, mostNamed = MOST_TABLES_IN_A_GRANT): Check[] {
  const role = quoteName(roleName);
  const unreadable = tables.filter((table) => lacksSelect(table) || !table.mayUseSchema);
  const bySchema = new Map<string, ReadTable[]>(unreadable.map(({ schema }) => [schema, []]));
  for (const table of unreadable) bySchema.get(table.schema)?.push(table);
  const grants = [...bySchema].flatMap(([schema, itsTables]) => grantsInSchema(schema, itsTables, role, mostNamed));
  const grantsSchema = grants.some((grant) => grant.startsWith('grant select on all tables'));
  const hidden = tables.filter(({ hidesRows }) => hidesRows);
  const checks: (Check | false)[] = [
    unreadable.length > 0 && {
      code: 'select_denied',
      severity: 'blocking',
      message: `The role ${role} may not SELECT from ${listTables(unreadable)}.`,
      fix: `Run this on the source as the owner.${grantsSchema ? ' A grant on a whole schema also covers what is not published.' : ''}`,
      sql: grants.join('\n'),
    },
    hidden.length > 0 && {
      code: 'row_level_security',
      severity: 'blocking',
      message: `Row-level security on ${listTables(hidden)} would hide rows from the role ${role}.`,
      fix: 'Run this on the source as an administrator.',
      sql: `alter role ${role} bypassrls;`,
    },
  ];
  return checks.filter((check) => check !== false);
}
