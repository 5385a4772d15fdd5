import { expect, test } from 'vitest';
import { nextPieceSize } from './pacing';
import { bucketCountFor } from './range-repair';

test.for([
  ['grows fourfold at most after a quick piece', 100, 1, 400],
  ['shrinks to a quarter at most after a slow one', 100, 60_000, 25],
  ['follows the time that the last one took', 100, 1400, 50],
  ['stays within its limit', 900, 1, 1000],
  ['is never empty', 1, 60_000, 1],
])('the next piece %s', ([, size, tookMs, expected]) => {
  expect(nextPieceSize(size, tookMs, 1000)).toBe(expected);
});

test.for([30, 300, 30_000])(
  'with one row in 1,000 wrong, sums and rows of %i bytes cost under 5% of a copy',
  (rowBytes) => {
    const rows = 100_000;
    const buckets = bucketCountFor(rows, rowBytes, 0.001);
    const sent = 11 * buckets + (rows / 1000) * Math.max(rows / buckets, 1) * rowBytes;
    expect(sent / (rows * rowBytes)).toBeLessThan(0.05);
  },
);
