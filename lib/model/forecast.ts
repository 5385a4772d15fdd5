// Rates are read off three parts of a span, never its two ends: a single burst, or the saw-tooth of a consumer that
// confirms now and then, would otherwise pass for a trend.
import { heldForMs, lastPoints, type SlotTrend, type TrendPoint } from './slot-trend';

const [POSITION, WAITING, RETAINED] = [1, 2, 3] as const;
type Column = typeof POSITION | typeof WAITING | typeof RETAINED;

/** A healthy slot lets go of WAL about twice a minute. */
const HELD_AFTER_MS = 120_000;
/** Longer than a restart takes. */
export const GONE_AFTER_MS = 30_000;
const DRAIN_SPAN_MS = 60_000;
/** Five minutes of samples say little about anything further off. */
const HORIZON_MS = 7 * 86_400_000;
const LEAST_GROWTH_BYTES = 64 * 1024;
/** Of the WAL written meanwhile. A consumer that falls behind by less is holding its distance. */
const LEAST_GROWTH_SHARE = 0.1;

function rateOver(points: TrendPoint[], column: Column): number {
  const [first, last] = [points[0], points.at(-1)];
  return first && last && last[0] > first[0] ? ((last[column] - first[column]) * 1000) / (last[0] - first[0]) : 0;
}

function spanOf(points: TrendPoint[]): number {
  return (points.at(-1)?.[0] ?? 0) - (points[0]?.[0] ?? 0);
}

/** Each begins with the point that ends the one before. None if there are too few points. */
function thirds(points: TrendPoint[]): TrendPoint[][] {
  const startMs = points[0]?.[0] ?? 0;
  const cuts = [0, 1, 2, 3].map((third) =>
    points.findIndex(([atMs]) => 3 * (atMs - startMs) >= third * spanOf(points)),
  );
  return new Set(cuts).size < 4 ? [] : cuts.slice(1).map((end, third) => points.slice(cuts[third], end + 1));
}

/** Slowest first. */
function ratesOfThirds(points: TrendPoint[], column: Column): number[] {
  return thirds(points)
    .map((third) => rateOver(third, column))
    .sort((a, b) => a - b);
}

export function hasEnoughSamples(trend: SlotTrend | undefined): boolean {
  return lastPoints(trend?.points ?? [], HELD_AFTER_MS).length > 0;
}

/** How fast the WAL that a slot retains is growing; null if it is not, or not for long enough to tell. */
export function retentionGrowth(trend: SlotTrend | undefined, isPipeline: boolean): number | null {
  const last = trend?.points.at(-1);
  if (!trend || !last) return null;
  const restart = (point: TrendPoint): number => point[POSITION] - point[RETAINED];
  const standing = trend.points.filter((point) => restart(point) === restart(last));
  // Other consumers may connect only to sync, so their absence alone says nothing.
  const isGone = isPipeline && heldForMs(trend.active, false, last[0]) >= GONE_AFTER_MS;
  if (isGone || spanOf(standing) >= HELD_AFTER_MS) {
    const [, median = 0] = ratesOfThirds(standing, RETAINED);
    return median > 0 ? median : null;
  }
  const [earlier] = lastPoints(trend.points, HELD_AFTER_MS);
  const [slowest = 0, median = 0] = ratesOfThirds(trend.points, RETAINED);
  return earlier && restart(last) < earlier[POSITION] && slowest > 0 ? median : null;
}

/** How fast lag is shrinking. One fall is only a confirmation, so it takes two since the peak. */
export function drainRate(trend: SlotTrend | undefined): number | null {
  const last = trend?.points.at(-1);
  if (!trend || !last) return null;
  const recent = trend.points.filter(([atMs]) => last[0] - atMs <= DRAIN_SPAN_MS);
  const peak = Math.max(...recent.map((point) => point[WAITING]));
  const since = recent.slice(recent.findLastIndex((point) => point[WAITING] === peak));
  const falls = since.filter((point, index) => point[WAITING] < (since[index - 1]?.[WAITING] ?? 0));
  const isSinking = falls.length >= 2 && last[WAITING] < (falls[0]?.[WAITING] ?? 0);
  return isSinking ? -rateOver(since, WAITING) : null;
}

export interface LagGrowth {
  sourceBytesPerSecond: number;
  confirmedBytesPerSecond: number;
}

/** Null unless even the lowest lag of each third of the span was above that of the one before. */
export function lagGrowth(trend: SlotTrend | undefined, spanMs: number): LagGrowth | null {
  const points = lastPoints(trend?.points ?? [], spanMs);
  const [first, second, third] = thirds(points).map((part) => Math.min(...part.slice(1).map((one) => one[WAITING])));
  if (first === undefined || second === undefined || third === undefined) return null;
  const sourceBytesPerSecond = rateOver(points, POSITION);
  const least = Math.max(LEAST_GROWTH_BYTES, (LEAST_GROWTH_SHARE * sourceBytesPerSecond * spanOf(points) * 2) / 3000);
  if (!(first < second && second < third && third - first >= least) || drainRate(trend) !== null) return null;
  return { sourceBytesPerSecond, confirmedBytesPerSecond: sourceBytesPerSecond - rateOver(points, WAITING) };
}

/** How long `bytes` last at a rate; null where there is no rate, or no end in sight. */
export function lastsMs(bytes: number, bytesPerSecond: number | null): number | null {
  const ms = bytesPerSecond === null ? Infinity : Math.round((bytes / bytesPerSecond) * 1000);
  return ms <= HORIZON_MS ? ms : null;
}
