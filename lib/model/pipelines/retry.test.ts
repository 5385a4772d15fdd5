import { expect, test } from 'vitest';
import { DiagnosedError } from '../failure';
import { afterFailedAttempt, retryDelayMs } from './retry';
import { DEFAULT_SETTINGS } from './settings';

const HOUR_MS = 3_600_000;
const cause = { code: 'x', summary: 'x', message: 'x' };

function failAt(timesMs: number[], attempt = {}) {
  return timesMs.reduce(
    (open, nowMs) =>
      afterFailedAttempt(open, { step: 'ingestion', cause, permanent: false, nowMs, ...attempt }, DEFAULT_SETTINGS),
    undefined,
  );
}
const spread = (attempts: number, overMs: number) =>
  Array.from({ length: attempts }, (_, n) => (n * overMs) / (attempts - 1));

test('retries back off exponentially to a minute', () => {
  expect([1, 2, 3, 6, 7, 5000].map(retryDelayMs)).toEqual([1000, 2000, 4000, 32_000, 60_000, 60_000]);
});

test('giving up takes both ten attempts and four hours', () => {
  expect(failAt(spread(9, 9 * HOUR_MS)).nextRetryAt).not.toBeNull();
  expect(failAt(spread(200, 4 * HOUR_MS - 1)).nextRetryAt).not.toBeNull();
  expect(failAt(spread(10, 4 * HOUR_MS))).toMatchObject({
    attempts: 10,
    since: new Date(0).toISOString(),
    nextRetryAt: null,
  });
});

test('a permanent failure is not retried, and bookkeeping always is', () => {
  expect(failAt([0], { permanent: true }).nextRetryAt).toBeNull();
  expect(failAt(spread(50, 9 * HOUR_MS), { step: 'bookkeeping', permanent: true }).nextRetryAt).not.toBeNull();
});

test('a message is cut to 2,000 bytes on a character boundary', () => {
  const { message } = new DiagnosedError({ code: 'x', summary: 'ab', detail: '🌊'.repeat(600) }).diagnosis;
  expect(message).toBe(`ab ${'🌊'.repeat(499)}`);
});
