import { formatCountOf } from '../format';
import type { Verdict } from '../monitoring/advice/assessment';
import type { SomeTables } from '../monitoring/advice/loads';
import { listNames } from '../tables/table-list';

/** The tables that have any, and the names of those in the first. */
export type HeldColumns = SomeTables & { firstColumns: string[] };

export function columnsHeld({ count, firstLabels, tables, firstColumns }: HeldColumns): Verdict | undefined {
  if (count === 0) return undefined;
  const columns = listNames(firstColumns.map((name) => `"${name}"`));
  const which = count === 1 ? `${columns} of` : 'the new columns of';
  return {
    code: 'columns_held',
    severity: 'warning',
    title: `New columns are held back in ${formatCountOf(count, 'table')}`,
    message: `The destination does not get ${which} ${listNames(firstLabels, count)}, since a new column may hold data that should be masked.`,
    tables,
    nextStep: "On the table's page, accept each column or give it a mask. The table is then copied again.",
    slot: null,
  };
}
