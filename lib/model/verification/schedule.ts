const HOUR_MS = 3_600_000;

/** The first time after now that lies a whole number of intervals from `alignedToMs`. Missed runs are not made up. */
export function nextRunMs(everyHours: number, alignedToMs: number, nowMs: number): number {
  const everyMs = everyHours * HOUR_MS;
  return alignedToMs + (Math.floor((nowMs - alignedToMs) / everyMs) + 1) * everyMs;
}

const NAMED_INTERVALS: Record<number, string> = { 1: 'hour', 24: 'day', 168: 'week' };

/** "every day", "every 6 hours", "every 30 days". */
export function formatInterval(everyHours: number): string {
  const counted = everyHours % 24 === 0 ? `${everyHours / 24} days` : `${everyHours} hours`;
  return `every ${NAMED_INTERVALS[everyHours] ?? counted}`;
}
