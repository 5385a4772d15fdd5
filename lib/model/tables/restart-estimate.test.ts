import { expect, test } from 'vitest';
import { copyRemainingMs, estimateCopy } from './restart-estimate';

const GB = 1024 ** 3;
const tables = [
  { schema: 'a', name: 'copied', sizeBytes: 2 * GB, inInitialSync: true },
  { schema: 'a', name: 'excluded', sizeBytes: 50 * GB, inInitialSync: false },
];

test('assumes 10 MiB/s until a copy large enough to tell has been measured', () => {
  const estimate = estimateCopy({ tables, pastCopies: [{ sizeBytes: 8192, durationMs: 900 }], costPerGbCopied: null });
  expect(estimate).toMatchObject({ copyBytes: 2 * GB, durationMs: 204_800, durationBasis: 'assumed', cost: null });
  expect(estimate.tables.map(({ endsUpEmpty }) => endsUpEmpty)).toEqual([false, true]);
});

test("goes by the pipeline's own copies and the operator's own rate", () => {
  const estimate = estimateCopy({ tables, pastCopies: [{ sizeBytes: GB, durationMs: 8192 }], costPerGbCopied: 0.25 });
  expect(estimate).toMatchObject({ durationMs: 16_384, durationBasis: 'measured', cost: 0.5 });
});

test('counts nothing for a table that stays paused', () => {
  const paused = [{ ...tables[0], staysPaused: true }];
  expect(estimateCopy({ tables: paused, pastCopies: [], costPerGbCopied: 1 })).toMatchObject({ copyBytes: 0, cost: 0 });
});

test.each([
  [250, 1000, 30_000],
  [0, 1000, null],
  [1200, 1000, null],
  [250, null, null],
])('%j of %j rows in ten seconds leaves %j ms', (rowsCopied, rowsEstimated, remainingMs) => {
  expect(copyRemainingMs({ rowsCopied, rowsEstimated, startedAt: new Date(0).toISOString() }, 10_000)).toBe(
    remainingMs,
  );
});
