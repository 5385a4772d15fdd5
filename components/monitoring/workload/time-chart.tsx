import { memo, type ReactNode } from 'react';
import type { ChartDefinition, ChartHistory } from '@/components/monitoring/charts/chart-definitions';
import { HistoryChart } from '@/components/monitoring/charts/history-chart';
import { sinceCreation } from '@/components/monitoring/charts/scales';
import { Skeleton } from '@/components/ui/skeleton';
import { formatDuration } from '@/lib/model/format';
import { BOTTLENECKS } from '@/lib/model/monitoring/advice/bottleneck';
import { formatShare, measuredMs, PHASES, type Phase } from '@/lib/model/monitoring/workload';
import type { WorkloadHistory } from '@/lib/model/monitoring/workload-api';

const PHASE_LOOKS: Record<Phase, { label: string; color: string; explanation: string }> = {
  locked: {
    label: 'Locked',
    color: 'var(--warning-solid)',
    explanation: 'A write was waiting for someone else’s lock at the destination. The log names who held it.',
  },
  writing: {
    label: 'Writing',
    color: 'var(--chart-1)',
    explanation: 'The destination was writing, and was setting the pace.',
  },
  decoding: {
    label: 'Decoding',
    color: 'var(--chart-2)',
    explanation: 'Tailrace was reading changes and preparing writes.',
  },
  source: {
    label: 'Source',
    color: 'var(--chart-3)',
    explanation:
      'Waiting for the source: the pipeline was behind or inside a transaction, and the source had sent nothing more.',
  },
  idle: {
    label: 'Idle',
    color: 'var(--line-strong)',
    explanation: 'The pipeline was caught up, with nothing to read or write.',
  },
};

const formatPercent = (percent: number): string => formatShare(percent, 100);

/** The latest measurements are still on their way to the store, and are no gap. */
const ARRIVES_WITHIN_MS = 15_000;

function asShares({ timeMs, bottleneck, changes, tables, points, ...window }: WorkloadHistory): ChartHistory {
  const shares = points.map(({ atMs, timeMs: spent }) => {
    const isComplete = atMs + window.bucketMs < window.toMs - ARRIVES_WITHIN_MS;
    const wholeMs = Math.max(spent ? measuredMs(spent) : 0, isComplete ? window.bucketMs : 0);
    return { atMs, ...Object.fromEntries(PHASES.map((phase) => [phase, spent && (100 * spent[phase]) / wholeMs])) };
  });
  return { ...window, points: shares, markers: [] };
}

function verdictOf({ bottleneck, timeMs }: WorkloadHistory): string | undefined {
  if (!bottleneck) return undefined;
  const measured = `Of ${formatDuration(measuredMs(timeMs))} measured`;
  if (bottleneck !== 'idle')
    return `${measured}, ${formatDuration(timeMs[bottleneck])} was spent ${BOTTLENECKS[bottleneck].doing}.`;
  // Locks are rare, and worth a word even in a range where they are too thin to see.
  const locked = timeMs.locked > 0 ? ` Locks held up writes for ${formatDuration(timeMs.locked)}.` : '';
  return `${measured}, most was idle.${locked}`;
}

function chartOf(workload: WorkloadHistory): ChartDefinition {
  const { timeMs } = workload;
  const wholeMs = measuredMs(timeMs);
  return {
    title: 'Where the time went',
    explanation:
      'What the main stream was doing. Copies, repairs and retries of single tables are not counted, and time in which it did not run is a gap.',
    caption: 'Share',
    stacked: true,
    series: PHASES.map((key) => ({
      key,
      ...PHASE_LOOKS[key],
      summary: wholeMs > 0 ? (100 * timeMs[key]) / wholeMs : null,
      format: formatPercent,
    })),
    note: verdictOf(workload),
    ceiling: () => 100,
    formatTick: formatPercent,
  };
}

interface TimeChartProps {
  /** Undefined until first read. */
  workload: WorkloadHistory | undefined;
  /** When the pipeline was created. */
  createdAt?: string;
}

export const TimeChart = memo(function TimeChart({ workload, createdAt }: TimeChartProps): ReactNode {
  if (!workload) return <Skeleton className="h-56 rounded-lg" />;
  const shares = asShares(workload);
  return (
    <HistoryChart
      chart={chartOf(workload)}
      history={createdAt ? sinceCreation(shares, Date.parse(createdAt)) : shares}
    />
  );
});
