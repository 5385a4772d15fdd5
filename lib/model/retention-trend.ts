/** How much WAL a slot retained over the last minutes, oldest first. */
export type RetentionTrend = [atMs: number, retainedBytes: number][];

/** By slot name. */
export type RetentionTrends = Record<string, RetentionTrend>;

const POINT_EVERY_MS = 15_000;
const WINDOW_MS = 300_000;
/** A healthy slot's retention rises too, but falls back each time Postgres moves its restart position. */
const SHORTEST_RISE_MS = 60_000;

export function extendTrend(trend: RetentionTrend, atMs: number, retainedBytes: number): RetentionTrend {
  const recent = trend.filter(([pointAtMs]) => atMs - pointAtMs <= WINDOW_MS);
  const [lastAtMs, lastBytes] = recent.at(-1) ?? [-Infinity, 0];
  if (retainedBytes < lastBytes) return [[atMs, retainedBytes]];
  return atMs - lastAtMs >= POINT_EVERY_MS ? [...recent, [atMs, retainedBytes]] : recent;
}

/** Null unless retention has been rising, with no fall, for a minute or more. */
export function growthBytesPerSecond(trend: RetentionTrend, nowMs: number, retainedBytes: number): number | null {
  const first = trend.find(([atMs]) => nowMs - atMs <= WINDOW_MS);
  if (!first || nowMs - first[0] < SHORTEST_RISE_MS) return null;
  if (retainedBytes <= first[1] || retainedBytes < (trend.at(-1)?.[1] ?? 0)) return null;
  return ((retainedBytes - first[1]) * 1000) / (nowMs - first[0]);
}
