import type { History, HistoryRange } from './history-api';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** Twice to the smallest bucket, so that an empty bucket is a real gap. */
export const SAMPLE_EVERY_MS = 2500;

/** Each range has a few hundred buckets, so each costs the same to draw and to keep. */
export const RANGE_SPANS: Record<HistoryRange, { spanMs: number; bucketMs: number }> = {
  '15m': { spanMs: 15 * MINUTE_MS, bucketMs: 5000 },
  '1h': { spanMs: HOUR_MS, bucketMs: 15_000 },
  '6h': { spanMs: 6 * HOUR_MS, bucketMs: 90_000 },
  '24h': { spanMs: DAY_MS, bucketMs: 5 * MINUTE_MS },
  '7d': { spanMs: 7 * DAY_MS, bucketMs: 30 * MINUTE_MS },
  '30d': { spanMs: 30 * DAY_MS, bucketMs: 3 * HOUR_MS },
};

export const BUCKET_SIZES_MS = Object.values(RANGE_SPANS).map(({ bucketMs }) => bucketMs);

export function bucketStartMs(atMs: number, bucketMs: number): number {
  return Math.floor(atMs / bucketMs) * bucketMs;
}

/** The last 15 minutes, ending with the bucket that is being filled. */
export function sparklineWindow(nowMs: number): { fromMs: number; bucketMs: number; count: number } {
  const [{ bucketMs }, count] = [RANGE_SPANS['1h'], 60];
  return { fromMs: bucketStartMs(nowMs, bucketMs) - bucketMs * (count - 1), bucketMs, count };
}

export type HistoryWindow = Pick<History, 'range' | 'fromMs' | 'toMs' | 'bucketMs'>;

export function windowOf(range: HistoryRange, toMs: number): HistoryWindow {
  const { spanMs, bucketMs } = RANGE_SPANS[range];
  return { range, fromMs: bucketStartMs(toMs - spanMs, bucketMs), toMs, bucketMs };
}

/** Every bucket of the window, with nothing where there is a gap. */
export function layOutBuckets<Bucket extends { atMs: number }>(
  { range, fromMs, toMs, bucketMs }: HistoryWindow,
  buckets: Bucket[],
): [atMs: number, bucket: Bucket | undefined][] {
  const byStart = new Map(buckets.map((bucket) => [bucket.atMs, bucket]));
  const starts = Array.from(
    { length: RANGE_SPANS[range].spanMs / bucketMs + 1 },
    (_, index) => fromMs + index * bucketMs,
  );
  // The bucket that has only just begun is not a gap yet.
  return starts.filter((atMs) => byStart.has(atMs) || atMs + bucketMs <= toMs).map((atMs) => [atMs, byStart.get(atMs)]);
}
