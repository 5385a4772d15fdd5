import { expect, it } from 'vitest';
import { describeCopy } from './copy-progress';

const COPY = { rowsCopied: 250, rowsEstimated: 1000, bytesCopied: 2048, startedAt: '', remainingMs: 120_000 };

it('gives rows and time left', () => {
  expect(describeCopy(COPY)).toEqual({ fraction: 0.25, text: '250 of about 1,000 rows · about 2 min left' });
});

it('does not call an unfinished copy complete', () => {
  expect(describeCopy({ ...COPY, rowsCopied: 1000 }).fraction).toBeLessThan(1);
});

it.each([null, 0, 100])('claims no total or time when the estimate is %s', (rowsEstimated) => {
  expect(describeCopy({ ...COPY, rowsEstimated })).toEqual({ fraction: null, text: '250 rows so far · 2 kB' });
});
