import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import type { TableRule } from '@/lib/model/publications/write-hazards';
import type { Check } from '@/lib/model/sources/api';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteNames, quoteTable } from '../identifiers';
import { onlyRow } from '../only-row';
import { readDefinition } from '../publications/publication-definition';
import { readTableRights, type TableRights } from './table-rights';

const MOST_TABLES_IN_A_GRANT = 20;

export interface ReadTable extends TableName, TableRights {
  /** The published ones, and those that the row filter reads. */
  neededColumns: string[];
  hasColumnList: boolean;
}

export function whatIsRead(
  { columns }: TableShape,
  rule: TableRule | undefined,
): Pick<ReadTable, 'neededColumns' | 'hasColumnList'> {
  return {
    neededColumns: [...new Set([...columns.map(({ name }) => name), ...(rule?.filterColumns ?? [])])],
    hasColumnList: rule?.columns !== undefined,
  };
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

/**
 * A table that is published outside Tailrace meets no preflight, and a grant can be revoked at any time. So a table that
 * the source refuses to read gets preflight's advice as its error. Undefined if the role seems to lack nothing.
 */
export async function explainDenial(
  client: pg.Client,
  publication: string,
  shape: TableShape,
): Promise<DiagnosedError | undefined> {
  const rights = (await readTableRights(client, [shape.oid])).get(shape.oid);
  if (!rights) return undefined;
  const [rule] = (await readDefinition(client, publication, shape.oid))?.tables ?? [];
  const { role } = onlyRow(await client.query<{ role: string }>('select current_user as role'));
  const checks = checkRights([{ ...shape, ...rights, ...whatIsRead(shape, rule) }], role);
  if (checks.length === 0) return undefined;
  return new DiagnosedError({
    code: 'source_permission_denied',
    summary: checks.map(({ message }) => message).join(' '),
    hint: `Run this on the source as an administrator: ${checks.flatMap(({ sql }) => sql ?? []).join('\n')}`,
  });
}
