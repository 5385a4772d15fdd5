import { OPERATIONS } from '@/lib/model/api/requests';
import type { Check, Publication, SourceTable } from '@/lib/model/api/source';
import { listNames, listTables } from '@/lib/model/table-list';
import { tableLabel } from '@/lib/model/table-name';
import type { TableShape } from '@/lib/model/table-shape';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import type { PublicationRules } from '@/lib/postgres/publications';
import type { TableRights } from '@/lib/postgres/table-rights';

const MOST_PROBLEMS_TOLD = 10;

export type CheckedTable = SourceTable &
  TableRights &
  Pick<TableShape, 'oid' | 'columns' | 'problem'> & { shape: TableShape };

export function missingPublication(name: string, others: PublicationRules[]): Check {
  const names = others.map((other) => other.name);
  const alike = names.find((other) => other.toLowerCase() === name.toLowerCase().replace(/^["'](.*)["']$/, '$1'));
  const choices = names.length > 0 ? `Choose one that it has (${listNames(names)}), or create it.` : 'Create it first.';
  return {
    code: 'publication_missing',
    severity: 'blocking',
    message: `The source has no publication ${quoteName(name)}.`,
    fix: alike ? `Write it exactly as ${alike}: letter case and quotes count.` : choices,
  };
}

export function lacksReplicaIdentity(
  tables: SourceTable[],
  operations: Publication['operations'],
  severity: Check['severity'],
): Check[] {
  const keyless = tables.filter(({ hasReplicaIdentity }) => !hasReplicaIdentity);
  if (keyless.length === 0 || !(operations.includes('update') || operations.includes('delete'))) return [];
  return [
    {
      code: 'no_replica_identity',
      severity,
      message: `There is no usable replica identity on ${listTables(keyless)}. While such a table is published, the application's own updates and deletes on it fail.`,
      fix: 'Add a primary key, or leave the table out, or run this on the source (for a partitioned table, on each partition).',
      sql: keyless.map((table) => `alter table ${quoteTable(table)} replica identity full;`).join('\n'),
    },
  ];
}

function checkRights(tables: CheckedTable[], roleName: string): (Check | false)[] {
  const role = quoteName(roleName);
  const unreadable = tables.filter(({ maySelect, mayUseSchema }) => !maySelect || !mayUseSchema);
  const closedSchemas = new Set(tables.filter(({ mayUseSchema }) => !mayUseSchema).map(({ schema }) => schema));
  const hidden = tables.filter(({ hidesRows }) => hidesRows);
  return [
    unreadable.length > 0 && {
      code: 'select_denied',
      severity: 'blocking',
      message: `The role ${role} may not SELECT from ${listTables(unreadable)}.`,
      fix: 'Run this on the source as the owner.',
      sql: [
        ...[...closedSchemas].map((schema) => `grant usage on schema ${quoteName(schema)} to ${role};`),
        `grant select on ${unreadable.map(quoteTable).join(', ')} to ${role};`,
      ].join('\n'),
    },
    hidden.length > 0 && {
      code: 'row_level_security',
      severity: 'blocking',
      message: `Row-level security on ${listTables(hidden)} would hide rows from the role ${role}.`,
      fix: 'Run this on the source as an administrator.',
      sql: `alter role ${role} bypassrls;`,
    },
  ];
}

function checkOmissions({ name, operations }: PublicationRules, tables: CheckedTable[]): (Check | false)[] {
  const omitted = OPERATIONS.filter((operation) => !operations.includes(operation));
  const generated = tables.flatMap((table) =>
    table.generatedColumns
      .filter((column) => !table.columns.some((published) => published.name === column))
      .map((column) => `${tableLabel(table)}.${column}`),
  );
  return [
    omitted.length > 0 && {
      code: 'operations_omitted',
      severity: 'warning',
      message: `The publication omits ${omitted.join(', ')}, so the destination will come to differ from the source.`,
      fix: 'If that is not intended, and every table has a replica identity, run this on the source.',
      sql: `alter publication ${quoteName(name)} set (publish = '${OPERATIONS.join(', ')}');`,
    },
    generated.length > 0 && {
      code: 'generated_columns',
      severity: 'warning',
      message: `Generated columns are left out: ${listNames(generated)}.`,
      fix: 'Compute them at the destination, in a view.',
    },
  ];
}

function tableProblems(tables: CheckedTable[]): Check[] {
  return tables
    .flatMap(({ problem, ...table }): Check[] =>
      problem
        ? [
            {
              code: 'table_not_replicable',
              severity: 'warning',
              message: `${tableLabel(table)} will be in Error. ${problem.message}`,
              fix: problem.fix,
            },
          ]
        : [],
    )
    .slice(0, MOST_PROBLEMS_TOLD);
}

export function checkPublication(rules: PublicationRules, tables: CheckedTable[], role: string): Check[] {
  const empty: Check | false = tables.length === 0 && {
    code: 'publication_empty',
    severity: 'blocking',
    message: `The publication ${quoteName(rules.name)} is empty.`,
    fix: 'Add tables to it, or choose another.',
  };
  return [
    empty,
    ...checkRights(tables, role),
    ...checkOmissions(rules, tables),
    ...tableProblems(tables),
    ...lacksReplicaIdentity(tables, rules.operations, 'warning'),
  ].filter((check) => check !== false);
}
