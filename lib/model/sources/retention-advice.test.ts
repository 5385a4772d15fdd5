import { expect, test } from 'vitest';
import { measureWalRate, recommendRetentionBytes } from './retention-advice';

const [MIB, GIB] = [1024 ** 2, 1024 ** 3];

test.each([
  ['the floor', 0, 0, 1],
  ['15% of the table', 100 * GIB, 0, 15],
  ['rounded up', 101 * GIB, 0, 16],
  // 1.5 x 5 MiB/s x (1,024 s + 120 s) = 8.4 GiB
  ['the WAL written during the copy', 10 * GIB, 5 * MIB, 9],
])('recommends %s', (_, tableBytes, bytesPerSecond, gib) => {
  expect(recommendRetentionBytes(tableBytes, bytesPerSecond)).toBe(gib * GIB);
});

test('the WAL rate is the higher of the two measurements that can be trusted', () => {
  const now = { atMs: 60_000, position: 70_000 };
  const longRun = { bytes: 100_000, overMs: 1_000_000 };
  expect(measureWalRate(now, [[0, 10_000]], longRun)).toEqual({ bytesPerSecond: 1000, measuredOverMs: 60_000 });
  expect(measureWalRate(now, [[0, 70_000]], longRun)).toEqual({ bytesPerSecond: 100, measuredOverMs: 1_000_000 });
  expect(measureWalRate(now, [[59_000, 0]], null)).toBeNull();
  expect(measureWalRate(now, [[0, 90_000]], null)).toBeNull();
});
