import type { ChartHistory, Measure } from './chart-definitions';

/** The most that a forecast adds to the time axis, as a share of it, so that the past stays readable. */
const MOST_AHEAD = 0.5;

export interface Projection {
  from: { x: number; y: number };
  to: { x: number; y: number };
}

/** The line from the latest sample towards zero, cut short where zero is too far off. Null with no sample to start from. */
export function project(history: ChartHistory, key: Measure['key'], zeroInMs: number): Projection | null {
  const last = history.points.findLast((point) => typeof point[key] === 'number');
  const y = last?.[key];
  if (!last || typeof y !== 'number') return null;
  const zeroAtMs = history.toMs + zeroInMs;
  const x = Math.min(zeroAtMs, history.toMs + (history.toMs - history.fromMs) * MOST_AHEAD);
  return { from: { x: last.atMs, y }, to: { x, y: (y * (zeroAtMs - x)) / Math.max(1, zeroAtMs - last.atMs) } };
}
