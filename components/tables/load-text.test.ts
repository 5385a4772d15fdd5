import { expect, it } from 'vitest';
import { runningLoad } from '@/lib/testing/reports';
import { awaitedBy, describeDifferences, describeLoad, describeResumption } from './load-text';

const WAITING = { ...runningLoad(), rowsPerSecond: null, remainingMs: null };
const COPY = { ...WAITING, rowsPerSecond: 6.25, remainingMs: 120_000 };

it.each([
  [COPY, 0.25, '250 of about 1,000 rows · 6 rows/s · about 2 min left'],
  [{ ...WAITING, method: 'repair' }, 0.25, '250 of about 1,000 rows compared'],
  [{ ...WAITING, rowsCopied: 1000 }, 0.99, '1,000 of about 1,000 rows'],
  [{ ...WAITING, step: 'replaying' }, 0.99, '250 rows · applying the changes made meanwhile'],
])('describes progress, and never as complete: %#', (load, fraction, text) => {
  expect(describeLoad(load)).toEqual({ fraction, parts: text.split(' · ') });
});

it.each([null, 0, 100])('claims no total when the estimate is %s', (rowsEstimated) => {
  expect(describeLoad({ ...WAITING, rowsEstimated })).toEqual({ fraction: null, parts: ['250 rows so far', '2 kB'] });
});

it('counts kept rows only where there are some', () => {
  const none = { added: 0, changed: 0, removed: 0, kept: 0 };
  expect(describeDifferences(none)).toBeNull();
  expect(describeDifferences({ ...none, changed: 1200 })).toBe('0 added, 1,200 changed, 0 removed');
  expect(describeDifferences({ ...none, kept: 2 })).toBe('0 added, 0 changed, 0 removed, 2 kept');
});

it.each([
  ['anywhere', 'copying', 'running', null],
  ['anywhere', 'copying', 'stopped', 'goes on from here when the pipeline is started'],
  ['anywhere', 'copying', 'failed', 'goes on from here once the pipeline is running'],
  ['anywhere', 'paused', 'stopped', 'goes on from here when the table is resumed'],
  ['never', 'copying', 'running', 'no usable key, so the copy cannot resume'],
  ['never', 'error', 'running', 'starts over at the next attempt. With a primary key'],
  ['by_partition', 'copying', 'running', 'repeats the partition that it was reading if it is interrupted'],
])('a copy that resumes %s, of a %s table in a %s pipeline', (resumes, state, pipelineState, words) => {
  const text = describeResumption({ ...COPY, resumes }, awaitedBy({ state }, pipelineState));
  expect(text).toEqual(words && expect.stringContaining(words));
});
