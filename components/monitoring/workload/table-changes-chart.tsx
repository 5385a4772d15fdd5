import { memo, type ReactNode } from 'react';
import type { ChartDefinition } from '@/components/monitoring/charts/chart-definitions';
import { HistoryChart } from '@/components/monitoring/charts/history-chart';
import { countCeiling, sinceCreation } from '@/components/monitoring/charts/scales';
import { Skeleton } from '@/components/ui/skeleton';
import { formatCompactCount, formatCount, formatDuration } from '@/lib/model/format';
import { KEPT_TABLES, totalChanges, type Changes } from '@/lib/model/monitoring/workload';
import type { TableChangesHistory } from '@/lib/model/monitoring/workload-api';
import { CHANGE_KINDS, LOWER_BOUND_NOTE } from './change-kinds';

interface TableChangesChartProps {
  /** Undefined until first read. */
  history: TableChangesHistory | undefined;
  /** When the pipeline was created. */
  createdAt: string;
}

/** A bucket in which the table went uncounted is unknown, and must not be drawn as zero. */
function countedIn({ changes, isLowerBound }: TableChangesHistory['points'][number]): Changes | null {
  return changes && (totalChanges(changes) > 0 || !isLowerBound) ? changes : null;
}

function chartOf({ isLowerBound, changes, bucketMs, points }: TableChangesHistory): ChartDefinition {
  const format = (count: number): string => `${isLowerBound ? '≥ ' : ''}${formatCount(count)}`;
  const isCounted = points.some((point) => countedIn(point));
  return {
    title: 'Changes',
    explanation: `The changes that were applied to this table in each ${formatDuration(bucketMs)}. Copied rows are not counted.`,
    caption: 'Total',
    stacked: true,
    series: CHANGE_KINDS.map((kind) => ({ ...kind, summary: isCounted ? changes[kind.key] : null, format })),
    note: isLowerBound && isCounted ? LOWER_BOUND_NOTE : undefined,
    whenEmpty: isLowerBound
      ? `Not counted in this range, as it was not among the pipeline’s ${KEPT_TABLES} busiest tables`
      : undefined,
    ceiling: countCeiling,
    formatTick: formatCompactCount,
  };
}

export const TableChangesChart = memo(function TableChangesChart(props: TableChangesChartProps): ReactNode {
  const { history, createdAt } = props;
  if (!history) return <Skeleton className="h-56 rounded-lg" />;
  const points = history.points.map((point) => ({
    atMs: point.atMs,
    ...(countedIn(point) ?? { inserts: null, updates: null, deletes: null }),
  }));
  const drawn = sinceCreation({ ...history, points, markers: [] }, Date.parse(createdAt));
  return <HistoryChart chart={chartOf(history)} history={drawn} />;
});
