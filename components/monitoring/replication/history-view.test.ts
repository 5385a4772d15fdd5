import { expect, test } from 'vitest';
import { formatDuration } from '@/lib/model/format';
import { durationCeiling } from './history-view';

test.each([
  [0, '10 ms', '5 ms'],
  [730, '1 s', '500 ms'],
  [4200, '6 s', '3 s'],
  [45_000, '1 min', '30 s'],
  [61_000, '2 min', '1 min'],
  [7_300_000, '4 h', '2 h'],
])('an axis for a peak of %d ms ends at %s', (peakMs, top, half) => {
  expect([1, 2].map((part) => formatDuration(durationCeiling(peakMs) / part))).toEqual([top, half]);
});
