import { expect, test } from 'vitest';
import { forecastLoad, nextPace } from './load-pace';

/** Plays reports of `[second, rows so far, more]`, and gives the forecast at the last, or at `atSecond`. */
function play(reports, atSecond = reports.at(-1)[0]) {
  let seen;
  for (const [second, rowsCopied, { isAtWork = true, ...more } = {}] of reports) {
    const copy = { startedAt: 'first', step: 'reading', rowsEstimated: 1000, rowsCopied, ...more };
    seen = { copy, pace: nextPace(seen, copy, second * 1000), wasAtWork: isAtWork };
  }
  const { rowsPerSecond, remainingMs } = forecastLoad(seen.copy, seen.pace, atSecond * 1000);
  return [rowsPerSecond && Math.round(rowsPerSecond), remainingMs && Math.round(remainingMs / 1000)];
}

const steady = (from, seconds, rowsAtFirst, rate) =>
  Array.from({ length: seconds + 1 }, (_, index) => [from + index, rowsAtFirst + index * rate]);
const TEN_A_SECOND = steady(0, 10, 0, 10);

test.each([
  ['a steady load', TEN_A_SECOND, [10, 90]],
  ['a first report', [[0, 500]], [null, null]],
  ['a stop of an hour', [...TEN_A_SECOND, [11, 110, { isAtWork: false }], ...steady(3600, 2, 110, 10)], [10, 87]],
  ['a step back to the stored cursor', [...TEN_A_SECOND, ...steady(20, 2, 80, 10)], [10, 90]],
  ['a new start at the first row', [...TEN_A_SECOND, [11, 5, { startedAt: 'second' }]], [null, null]],
  ['a lowered speed limit', [...TEN_A_SECOND, ...steady(10, 100, 100, 1)], [1, expect.closeTo(800, -1)]],
  ['an estimate that was too low', [...TEN_A_SECOND, [11, 110, { rowsEstimated: 50 }]], [10, null]],
  ['no estimate', [...TEN_A_SECOND, [11, 110, { rowsEstimated: null }]], [10, null]],
  ['the replay', [...TEN_A_SECOND, [11, 110, { step: 'replaying' }]], [null, null]],
])('rows a second and seconds left after %s', (_, reports, expected) => {
  expect(play(reports)).toEqual(expected);
});

test('a load that has stopped moving has no rate', () => {
  expect(play([...TEN_A_SECOND, [29, 100]], 30)).toEqual([null, null]);
});
