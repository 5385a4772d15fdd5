export type TrendPoint = [atMs: number, position: number, waitingBytes: number, retainedBytes: number];

/** A value, and the first sample that showed it. */
export type Standing<Value> = [value: Value, sinceMs: number];

/** What the sampler remembers of a slot or a standby: all that findings and forecasts know of the past. */
export interface SlotTrend {
  /** The last five minutes, oldest first. */
  points: TrendPoint[];
  active: Standing<boolean>;
  confirmed: Standing<number | null>;
  /** The transaction ID of the source's oldest open writer. */
  writer: Standing<string | null>;
  spillBytes: number | null;
  /** When decoding last met a transaction too large for memory. */
  spilledAtMs: number | null;
  /** The source's WAL rate while the consumer was keeping up. */
  usualBytesPerSecond: number | null;
}

/** By `slotTrendKey` or `replicaTrendKey`. */
export type SlotTrends = Record<string, SlotTrend | undefined>;

export const slotTrendKey = (name: string): string => `slot ${name}`;
export const replicaTrendKey = (id: string): string => `replica ${id}`;

export interface TrendSample {
  atMs: number;
  position: number;
  active: boolean;
  confirmedPosition: number | null;
  restartPosition: number;
  lagMs: number | null;
  spillBytes?: number | null;
  writerXid?: string | null;
}

const TREND_WINDOW_MS = 300_000;
const ALL_KEPT_MS = 30_000;
const THINNED_TO_MS = 15_000;
const KEEPING_UP_MS = 5000;
const USUAL_OVER_MS = 600_000;

function thin(points: TrendPoint[], nowMs: number): TrendPoint[] {
  const step = (point: TrendPoint | undefined): number => Math.floor((point?.[0] ?? -1) / THINNED_TO_MS);
  return points
    .filter(([atMs]) => atMs < nowMs && nowMs - atMs <= TREND_WINDOW_MS)
    .filter((point, index, all) => nowMs - point[0] <= ALL_KEPT_MS || step(point) !== step(all[index - 1]));
}

function usualRate(trend: SlotTrend | undefined, { atMs, position, active, lagMs }: TrendSample): number | null {
  const [last, usual] = [trend?.points.at(-1), trend?.usualBytesPerSecond ?? null];
  if (!last || atMs <= last[0] || !active || (lagMs ?? Infinity) > KEEPING_UP_MS) return usual;
  const rate = ((position - last[1]) * 1000) / (atMs - last[0]);
  return usual === null ? rate : usual + (rate - usual) * Math.min(1, (atMs - last[0]) / USUAL_OVER_MS);
}

export function extendTrend(known: SlotTrend | undefined, sample: TrendSample): SlotTrend {
  const { atMs, position, active, confirmedPosition, restartPosition, spillBytes = null, writerXid = null } = sample;
  // A restored source has another history.
  const trend = position >= (known?.points.at(-1)?.[1] ?? Infinity) ? known : undefined;
  const standing = <Value>(before: Standing<Value> | undefined, value: Value): Standing<Value> =>
    before?.[0] === value ? before : [value, atMs];
  const behind = (mark: number | null): number => Math.max(0, position - (mark ?? position));
  return {
    points: [...thin(trend?.points ?? [], atMs), [atMs, position, behind(confirmedPosition), behind(restartPosition)]],
    active: standing(trend?.active, active),
    confirmed: standing(trend?.confirmed, confirmedPosition),
    writer: standing(trend?.writer, writerXid),
    spillBytes,
    spilledAtMs: (spillBytes ?? 0) > (trend?.spillBytes ?? Infinity) ? atMs : (trend?.spilledAtMs ?? null),
    usualBytesPerSecond: usualRate(trend, sample),
  };
}

/** For how long the samples have shown the value that is read now. */
export function heldForMs<Value>(standing: Standing<Value> | undefined, value: Value, nowMs: number): number {
  return standing?.[0] === value ? Math.max(0, nowMs - standing[1]) : 0;
}

/** The points that cover the last `spanMs`, or none if the samples do not reach back that far. */
export function lastPoints(points: TrendPoint[], spanMs: number): TrendPoint[] {
  const fromMs = (points.at(-1)?.[0] ?? 0) - Math.min(spanMs, TREND_WINDOW_MS - 2 * THINNED_TO_MS);
  const first = points.findLastIndex(([atMs]) => atMs <= fromMs);
  return first < 0 ? [] : points.slice(first);
}
