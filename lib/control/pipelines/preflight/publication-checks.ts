import { OPERATIONS } from '@/lib/model/api/requests';
import type { Check, SourceTable } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { PublicationRules } from '@/lib/postgres/catalog/publications';
import { checkRights, type ReadTable } from '@/lib/postgres/catalog/rights-checks';
import { quoteName } from '@/lib/postgres/identifiers';

const MOST_PROBLEMS_TOLD = 10;

export type CheckedTable = SourceTable &
  ReadTable &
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

function checkOmissions({ operations }: PublicationRules, tables: CheckedTable[]): (Check | false)[] {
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
      // No SQL: the dialog checks first that publishing more would not break the application's writes.
      fix: 'If that is not intended, edit the publication and add them.',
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

export function emptyPublication(name: string): Check {
  return {
    code: 'publication_empty',
    severity: 'blocking',
    message: `The publication ${quoteName(name)} is empty.`,
    fix: 'Edit the publication and add tables, or choose another.',
  };
}

export function checkPublication(rules: PublicationRules, tables: CheckedTable[], role: string): Check[] {
  const empty = tables.length === 0 && emptyPublication(rules.name);
  return [empty, ...checkRights(tables, role), ...checkOmissions(rules, tables), ...tableProblems(tables)].filter(
    (check) => check !== false,
  );
}
