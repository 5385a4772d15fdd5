import type { HistoryRange } from './api/history';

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

export function bucketStartMs(atMs: number, bucketMs: number): number {
  return Math.floor(atMs / bucketMs) * bucketMs;
}
