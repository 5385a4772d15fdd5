import type { ReactNode } from 'react';
import { describeCounts } from '@/components/tables/table-counts';
import type { Subscription } from '@/lib/model/monitoring/api';

/** "1 failed · 7 live". */
export function TableStates({ counts }: { counts: Subscription['tableCounts'] }): ReactNode {
  const { error, ...others } = counts;
  const rest = describeCounts(others);
  if (!error) return rest || <span className="text-faint">No tables</span>;
  return (
    <>
      <span className="text-danger font-medium">{describeCounts({ error })}</span>
      {rest && ` · ${rest}`}
    </>
  );
}
