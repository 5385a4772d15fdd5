import type { ReactNode } from 'react';
import { formatLag } from '@/components/status/slot-readings';
import { formatByteRate, formatBytes, formatCompactCount } from '@/lib/model/format';
import type { History, IncidentSpan } from '@/lib/model/monitoring/history-api';
import { byteCeiling, countCeiling } from './scales';

type Summary = 'highest' | 'lowest' | 'average';

/** A bucket's start, and its value of each measure. Null is a gap. */
export type ChartPoint = { atMs: number } & Record<string, number | null>;
export type ChartHistory = Omit<History, 'points'> & { points: ChartPoint[] };

export interface Measure {
  key: string;
  /** The same measure without its lower bounds. A figure that this one does not reach is a lower bound. */
  exactKey?: string;
  label: string;
  format: (value: number, isLowerBound?: boolean) => string;
  /** Which figure of the range the legend gives, or that figure itself where it does not follow from the points. */
  summary: Summary | number | null;
  explanation?: string;
}

export interface Series extends Measure {
  color: string;
  /** Lets a series that lies exactly under it show through. */
  dashed?: boolean;
}

export interface ChartDefinition {
  title: string;
  explanation: string;
  /** Names the legend's figures. */
  caption: string;
  series: Series[];
  /** The series are parts of a whole, and are drawn on top of each other. */
  stacked?: boolean;
  /** More for a point's tooltip. */
  details?: (point: ChartPoint) => ReactNode;
  /** A line under the chart. */
  note?: string;
  /** Stands in for a plot with no points, where the cause is not that nothing was sampled. */
  whenEmpty?: string;
  /** Given as a figure, but not drawn. */
  extra?: Measure;
  /** The slot's estimate of when the first series reaches zero, and the words before that time. */
  forecast?: { of: 'lostInMs' | 'caughtUpInMs'; label: string };
  /** The series that a pipeline's WAL budget limits. */
  budgeted?: Measure['key'];
  ceiling: (peak: number) => number;
  formatTick: (value: number) => string;
}

/** A stretch of time to shade. */
export interface Band {
  fromMs: number;
  /** Null while it lasts. */
  toMs: number | null;
  label: string;
  color: string;
}

export function bandOf({ fromMs, toMs, severity, title }: IncidentSpan): Band {
  const color = severity === 'critical' ? 'var(--danger-solid)' : 'var(--warning-solid)';
  return { fromMs, toMs, label: title, color };
}

const FIRST = 'var(--chart-1)';
const SECOND = 'var(--chart-2)';

export const CHARTS: ChartDefinition[] = [
  {
    title: 'Lag',
    explanation: 'WAL that was waiting to sync. Each point is the highest value of its interval.',
    caption: 'Peak',
    series: [{ key: 'waitingToSyncBytes', label: 'Waiting', summary: 'highest', color: FIRST, format: formatBytes }],
    forecast: { of: 'caughtUpInMs', label: 'Caught up in' },
    extra: { key: 'lagMs', exactKey: 'exactLagMs', label: 'In time', summary: 'highest', format: formatLag },
    ceiling: byteCeiling,
    formatTick: formatBytes,
  },
  {
    title: 'WAL retention',
    explanation:
      'The WAL that the source retained for the slot, and the room that remained under the source’s own limit.',
    caption: 'Worst',
    forecast: { of: 'lostInMs', label: 'Lost in' },
    budgeted: 'retainedBytes',
    series: [
      { key: 'walRetentionRemainingBytes', label: 'Remaining', summary: 'lowest', color: FIRST, format: formatBytes },
      { key: 'retainedBytes', label: 'Retained', summary: 'highest', color: SECOND, dashed: true, format: formatBytes },
    ],
    ceiling: byteCeiling,
    formatTick: formatBytes,
  },
  {
    title: 'WAL rate',
    explanation:
      'How fast the source wrote WAL, and how fast the slot’s consumer confirmed it. Lag grows while the source is faster.',
    caption: 'Average',
    series: [
      { key: 'sourceWalBytesPerSecond', label: 'Source', summary: 'average', color: FIRST, format: formatByteRate },
      {
        key: 'confirmedBytesPerSecond',
        label: 'Confirmed',
        summary: 'average',
        color: SECOND,
        dashed: true,
        format: formatByteRate,
      },
    ],
    ceiling: byteCeiling,
    formatTick: formatBytes,
  },
  {
    title: 'Rows applied',
    explanation: 'Rows copied and changes applied to the destination, each second.',
    caption: 'Average',
    series: [
      {
        key: 'rowsPerSecond',
        label: 'Rows',
        summary: 'average',
        color: FIRST,
        format: (rate) => `${formatCompactCount(rate < 10 ? rate : Math.round(rate))}/s`,
      },
    ],
    ceiling: countCeiling,
    formatTick: formatCompactCount,
  },
];

/** Gaps count for nothing: null when there is no sample at all. */
export function summarize(values: (number | null)[], summary: Summary): number | null {
  const samples = values.filter((value) => value !== null);
  if (samples.length === 0) return null;
  if (summary === 'highest') return Math.max(...samples);
  if (summary === 'lowest') return Math.min(...samples);
  return samples.reduce((sum, value) => sum + value, 0) / samples.length;
}

/** A measure's figure over these points, as text. Null where there is none. */
export function figureOf({ key, exactKey, format }: Measure, points: ChartPoint[], summary: Summary): string | null {
  const over = (name: string): number | null =>
    summarize(
      points.map((point) => point[name] ?? null),
      summary,
    );
  const value = over(key);
  if (value === null) return null;
  return exactKey ? format(value, value > (over(exactKey) ?? 0)) : format(value);
}
