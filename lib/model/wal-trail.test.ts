import { expect, test } from 'vitest';
import { extendTrail, lagMsAt } from './wal-trail';

const DAY_MS = 86_400_000;

test('a day of lag takes few points, and any lag read from them is within a tenth', () => {
  let trail = [];
  for (let atMs = 2500; atMs <= DAY_MS; atMs += 2500) trail = extendTrail(trail, atMs, atMs, 0);
  expect(trail.length).toBeLessThan(200);
  for (const lagMs of [DAY_MS, DAY_MS / 3, 3_600_000, 100_000]) {
    expect(lagMsAt(trail, DAY_MS - lagMs, DAY_MS)).toBeLessThanOrEqual(lagMs);
    expect(lagMsAt(trail, DAY_MS - lagMs, DAY_MS)).toBeGreaterThanOrEqual(lagMs * 0.9 - 2500);
  }
});

test('on an idle source, lag counts from the first write after the quiet', () => {
  let trail = extendTrail([], 0, 100, 100);
  trail = extendTrail(trail, DAY_MS, 100, 100);
  expect(lagMsAt(trail, 100, DAY_MS)).toBe(0);
  trail = extendTrail(trail, DAY_MS + 2500, 150, 100);
  expect(lagMsAt(trail, 100, DAY_MS + 4000)).toBe(1500);
});

test('a source that went back in time starts a new trail', () => {
  expect(extendTrail([[0, 900]], 5000, 300, 0)).toEqual([[5000, 300]]);
});
