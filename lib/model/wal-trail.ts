/** When the source's WAL was first seen at each position, oldest first. Positions are bytes from its beginning. */
export type WalTrail = [atMs: number, position: number][];

const ALWAYS_KEPT_MS = 30_000;
/** How far thinning may understate a lag, as a share of it. */
const TOLERANCE = 0.1;

/** Adds a sample and thins the older ones, so that a month of lag needs a few hundred points. */
export function extendTrail(trail: WalTrail, atMs: number, position: number, oldestConfirmed: number): WalTrail {
  const lastPosition = trail.at(-1)?.[1] ?? -1;
  // A restored source has another history.
  if (position < lastPosition) return [[atMs, position]];
  const all: WalTrail = position === lastPosition ? trail : [...trail, [atMs, position]];
  const kept: WalTrail = [];
  for (const [index, point] of all.entries()) {
    const [nextAtMs, previousAtMs] = [all[index + 1]?.[0] ?? atMs, kept.at(-1)?.[0] ?? -Infinity];
    const ageMs = atMs - nextAtMs;
    const tellsMore = point[1] > oldestConfirmed && nextAtMs - previousAtMs > ageMs * TOLERANCE;
    if (ageMs < ALWAYS_KEPT_MS || tellsMore) kept.push(point);
  }
  return kept;
}

/** The age of the oldest sampled position that is not yet confirmed. An idle source has none, and so no lag. */
export function lagMsAt(trail: WalTrail, confirmedPosition: number, nowMs: number): number {
  const oldest = trail.find(([, position]) => position > confirmedPosition);
  return oldest ? Math.max(0, nowMs - oldest[0]) : 0;
}

/** The last position sampled by that time. */
export function positionAt(trail: WalTrail, atMs: number): number | undefined {
  return trail.findLast(([sampledAtMs]) => sampledAtMs <= atMs)?.[1];
}
