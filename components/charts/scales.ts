import type { HistoryMarker, HistoryRange } from '@/lib/model/api/history';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

/** The top of an axis in bytes: a power of two, so that it and its half are round in Postgres's units. */
export function byteCeiling(peak: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(peak, 1024)));
}

/** The top of an axis in counts, whose half is a whole number too. */
export function countCeiling(peak: number): number {
  const value = Math.max(peak, 10);
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6].find((step) => step * magnitude >= value) ?? 10) * magnitude;
}

const TICK_STEP_MS: Record<HistoryRange, number> = {
  '15m': 5 * MINUTE_MS,
  '1h': 15 * MINUTE_MS,
  '6h': 2 * HOUR_MS,
  '24h': 6 * HOUR_MS,
  '7d': 2 * DAY_MS,
  '30d': 7 * DAY_MS,
};

/** Round times on a clock that is `zoneOffsetMs` ahead of UTC. They stay put as the range slides past them. */
export function timeTicks(span: { range: HistoryRange; fromMs: number; toMs: number }, zoneOffsetMs: number): number[] {
  const stepMs = TICK_STEP_MS[span.range];
  const firstMs = Math.ceil((span.fromMs + zoneOffsetMs) / stepMs) * stepMs - zoneOffsetMs;
  const count = Math.floor((span.toMs - firstMs) / stepMs) + 1;
  return Array.from({ length: count }, (_, index) => firstMs + index * stepMs);
}

/** A sample with a gap on both sides, which a line alone would not show. */
export function isIsolated(values: (number | null)[], index: number): boolean {
  const has = (at: number): boolean => typeof values[at] === 'number';
  return has(index) && !has(index - 1) && !has(index + 1);
}

/** Of markers that would be drawn on top of each other it keeps the last, or an error if there is one. */
export function thinMarkers(markers: HistoryMarker[], spacingMs: number): HistoryMarker[] {
  const kept = new Map<number, HistoryMarker>();
  for (const marker of markers.toSorted((a, b) => a.atMs - b.atMs)) {
    const place = Math.floor(marker.atMs / spacingMs);
    if (marker.kind === 'error' || kept.get(place)?.kind !== 'error') kept.set(place, marker);
  }
  return [...kept.values()];
}
