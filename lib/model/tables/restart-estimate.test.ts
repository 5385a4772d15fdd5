import { expect, test } from 'vitest';
import { estimateLoads } from './restart-estimate';

const [MB, GB] = [1024 ** 2, 1024 ** 3];
const COPIED = { schema: 'a', name: 'copied', sizeBytes: 2 * GB, method: 'copy', inInitialSync: true };
const REPAIRED = { ...COPIED, name: 'repaired', method: 'repair' };
const EXCLUDED = { ...REPAIRED, name: 'excluded', sizeBytes: 50 * GB, inInitialSync: false };
const ONE_GB_IN = (durationMs) => [{ sizeBytes: GB, durationMs }];

function estimate(tables, { copy = [], repair = [], ...settings } = {}) {
  return estimateLoads({
    tables,
    past: { copy, repair },
    costPerGbCopied: null,
    maxCopyBytesPerSecond: null,
    ...settings,
  });
}

test('assumes 10 MiB/s until a copy large enough to tell has been measured', () => {
  expect(estimate([COPIED, EXCLUDED], { copy: [{ sizeBytes: 8192, durationMs: 900 }] })).toMatchObject({
    tables: [{ endsUpEmpty: false }, { endsUpEmpty: true, method: 'copy' }],
    copyBytes: 2 * GB,
    compareBytes: 0,
    durationMs: 204_800,
    durationBasis: 'assumed',
    cost: null,
  });
});

test("goes by the pipeline's own copies and repairs, and charges only for what is copied", () => {
  expect(
    estimate([COPIED, REPAIRED], { copy: ONE_GB_IN(8000), repair: ONE_GB_IN(2000), costPerGbCopied: 0.25 }),
  ).toMatchObject({
    copyBytes: 2 * GB,
    compareBytes: 2 * GB,
    durationMs: 20_000,
    durationBasis: 'measured',
    cost: 0.5,
  });
  expect(estimate([REPAIRED], { copy: ONE_GB_IN(8000) })).toMatchObject({ durationMs: 16_000 });
});

test.each([
  [MB, { durationMs: 4_096_000, durationBasis: 'limited' }],
  [100 * MB, { durationMs: 409_600, durationBasis: 'assumed' }],
])('is no faster than a speed limit of %d bytes a second', (maxCopyBytesPerSecond, expected) => {
  expect(estimate([COPIED, REPAIRED], { maxCopyBytesPerSecond })).toMatchObject(expected);
});

test('counts nothing for a table that stays paused', () => {
  expect(estimate([{ ...COPIED, staysPaused: true }], { costPerGbCopied: 1 })).toMatchObject({ copyBytes: 0, cost: 0 });
});
