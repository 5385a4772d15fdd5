import { memo, type ReactNode } from 'react';
import { Swatch } from '@/components/monitoring/charts/marks';
import { TableLabel } from '@/components/status/table-label';
import { useTableHref } from '@/components/tables/table-link';
import { Link } from '@/components/ui/link';
import { Skeleton } from '@/components/ui/skeleton';
import { Explained } from '@/components/ui/tooltip';
import { formatCompactCount, formatCount } from '@/lib/model/format';
import { formatShare, totalChanges, type Changes } from '@/lib/model/monitoring/workload';
import type { WorkloadHistory } from '@/lib/model/monitoring/workload-api';
import { tableKey } from '@/lib/model/tables/table-name';
import { CHANGE_KINDS, LOWER_BOUND_NOTE } from './change-kinds';

interface RowProps {
  changes: Changes;
  total: number;
  bound: '≥' | '≤' | null;
  children: ReactNode;
}

function Row({ changes, total, bound, children }: RowProps): ReactNode {
  const count = totalChanges(changes);
  const kinds = CHANGE_KINDS.map(({ key, label }) => `${label}: ${formatCount(changes[key])}`).join(', ');
  return (
    <li className="text-xs">
      <div className="flex min-h-6 items-center gap-3 whitespace-nowrap">
        {children}{' '}
        <span className="text-faint ml-auto">
          {bound && `${bound} `}
          {formatCompactCount(count)}
        </span>{' '}
        <span className="w-8 shrink-0 text-right">{formatShare(count, total, bound === '≥')}</span>
      </div>
      <div role="img" aria-label={kinds} title={kinds} className="bg-hover flex h-1 overflow-hidden rounded-full">
        {CHANGE_KINDS.map(({ key, color }) => (
          <span key={key} style={{ width: `${(100 * changes[key]) / total}%`, background: color }} />
        ))}
      </div>
    </li>
  );
}

interface BusiestTablesProps {
  pipelineId: string | undefined;
  /** Undefined until first read. */
  workload: WorkloadHistory | undefined;
}

export const BusiestTables = memo(function BusiestTables({ pipelineId, workload }: BusiestTablesProps): ReactNode {
  const hrefOf = useTableHref(pipelineId);
  if (!workload) return <Skeleton className="h-56 rounded-lg" />;
  const { changes, tables } = workload;
  const total = totalChanges(changes);
  const rest = (key: keyof Changes): number => tables.reduce((left, table) => left - table[key], changes[key]);
  const others = { inserts: rest('inserts'), updates: rest('updates'), deletes: rest('deletes') };
  const hasLowerBound = tables.some(({ isLowerBound }) => isLowerBound);
  const isMeasured = workload.bottleneck !== null || total > 0;
  return (
    <figure aria-label="Changes by table" className="bg-surface flex min-w-0 flex-col rounded-lg border px-4 py-3">
      <figcaption>
        <div className="flex items-baseline gap-2 whitespace-nowrap">
          <Explained
            explanation="The changes that were applied to the destination. Copied rows are not counted."
            underline={false}
            className="font-medium"
          >
            Changes by table
          </Explained>
          <span className="text-faint truncate text-xs">Total in range</span>
        </div>
        <div className="mt-1.5 grid max-w-84 grid-cols-3 gap-x-3">
          {CHANGE_KINDS.map((kind) => (
            <p key={kind.key}>
              <span className="text-faint flex items-center gap-1.5 text-xs">
                <Swatch series={kind} />
                {kind.label}{' '}
              </span>
              {isMeasured ? formatCompactCount(changes[kind.key]) : <span className="text-faint">–</span>}
            </p>
          ))}
        </div>
      </figcaption>
      {total === 0 ? (
        <p className="text-faint mt-2 grid min-h-32 flex-1 place-items-center rounded-md border border-dashed text-xs">
          {isMeasured ? 'No changes in this range' : 'No samples in this range'}
        </p>
      ) : (
        <ol className="mt-3 flex-1 space-y-2 pb-1">
          {tables.map((table) => (
            <Row key={tableKey(table)} changes={table} total={total} bound={table.isLowerBound ? '≥' : null}>
              <Link href={hrefOf(table)} className="flex min-w-0 flex-1 rounded-xs py-1 hover:underline">
                <TableLabel table={table} className="text-xs whitespace-normal" />
              </Link>
            </Row>
          ))}
          {totalChanges(others) > 0 && (
            <Row changes={others} total={total} bound={hasLowerBound ? '≤' : null}>
              <span className="text-muted">Other tables</span>
            </Row>
          )}
        </ol>
      )}
      {hasLowerBound && <p className="text-faint mt-1.5 text-xs">{LOWER_BOUND_NOTE}</p>}
    </figure>
  );
});
