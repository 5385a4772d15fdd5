// Whether there is a trend is read off three parts of a span, never its two ends: the saw-tooth of a consumer that
// confirms now and then would otherwise pass for one. How soon a slot is lost errs on the early side, because a warning
// that comes early costs a look, and one that comes late costs the slot.
import { heldForMs, lastPoints, type SlotTrend, type TrendPoint } from './slot-trend';

const [POSITION, WAITING, RETAINED] = [1, 2, 3] as const;
type Column = typeof POSITION | typeof WAITING | typeof RETAINED;

/** A healthy slot lets go of WAL about twice a minute. */
const HELD_AFTER_MS = 120_000;
/** Longer than a restart takes. */
export const GONE_AFTER_MS = 30_000;
/** After a quiet spell, a healthy slot lets go of the first new WAL within this time. */
const RELEASED_WITHIN_MS = 45_000;
/** The shortest span that gives a rate, and so the time that a forecast takes to follow a rise in writes. */
const SHORTEST_SPAN_MS = 10_000;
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

const restartOf = (point: TrendPoint): number => point[POSITION] - point[RETAINED];

/** The samples over which a slot has been piling up WAL. None if it has not, or not for long enough to tell. */
function pilingPoints(trend: SlotTrend | undefined, isPipeline: boolean): TrendPoint[] {
  const last = trend?.points.at(-1);
  if (!trend || !last) return [];
  const standing = trend.points.filter((point) => restartOf(point) === restartOf(last));
  // Other consumers may connect only to sync, so their absence alone says nothing until it has lasted.
  if (heldForMs(trend.active, false, last[0]) >= (isPipeline ? GONE_AFTER_MS : HELD_AFTER_MS)) return standing;
  // A slot also stands still while nothing is written, so it counts as held only once it has had WAL to let go of.
  const [recent] = lastPoints(standing, RELEASED_WITHIN_MS);
  if (spanOf(standing) >= HELD_AFTER_MS && recent?.[POSITION] !== standing[0]?.[POSITION]) return standing;
  const [earlier] = lastPoints(trend.points, HELD_AFTER_MS);
  const [slowest = 0, median = 0] = ratesOfThirds(trend.points, RETAINED);
  return earlier && restartOf(last) < earlier[POSITION] && slowest >= 0 && median > 0 ? trend.points : [];
}

/** The source's highest average rate over any span that ends now, so that a quiet spell does not dilute what followed it. */
function fastestWriteRate(points: TrendPoint[]): number {
  const spans = points.map((_, start) => points.slice(start)).filter((span) => spanOf(span) >= SHORTEST_SPAN_MS);
  return Math.max(0, ...spans.map((span) => rateOver(span, POSITION)));
}

/** The most that the source wrote, in any stretch, beyond what a rate accounts for. */
function largestBurst(points: TrendPoint[], bytesPerSecond: number): number {
  let [ahead, largest] = [0, 0];
  for (const [index, point] of points.entries()) {
    const before = points[index - 1] ?? point;
    ahead = Math.max(0, ahead + point[POSITION] - before[POSITION] - (bytesPerSecond * (point[0] - before[0])) / 1000);
    largest = Math.max(largest, ahead);
  }
  return largest;
}

export interface RetentionGrowth {
  bytesPerSecond: number;
  burstBytes: number;
}

/** How fast the WAL that a slot retains is growing, at worst; null if it is not, or not for long enough to tell. */
export function retentionGrowth(trend: SlotTrend | undefined, isPipeline: boolean): RetentionGrowth | null {
  const points = pilingPoints(trend, isPipeline);
  const written = fastestWriteRate(points);
  const released = rateOver(points, POSITION) - rateOver(points, RETAINED);
  return written > released ? { bytesPerSecond: written - released, burstBytes: largestBurst(points, written) } : null;
}

/** Where writes come in bursts, the last one ends the slot before the average would, so room is left for one. */
export function runsOutInMs(remainingBytes: number, trend: SlotTrend | undefined, isPipeline: boolean): number | null {
  const growth = retentionGrowth(trend, isPipeline);
  return growth && lastsMs(Math.max(0, remainingBytes - growth.burstBytes), growth.bytesPerSecond);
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
