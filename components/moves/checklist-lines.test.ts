import { expect, test } from 'vitest';
import { TABLE_STATES } from '@/lib/model/states';
import { lagLine, leftBehindLine, schemaLine, tablesLine, verificationLine, whyNotReady } from './checklist-lines';

const tables = (counts) => ({
  tableCounts: { ...Object.fromEntries(TABLE_STATES.map((state) => [state, 0])), ...counts },
});
const schema = (counts) => ({
  schema: { objectCount: 9, counts: { blocked: 0, building: 0, waiting: 0, at_cutover: 0, extra: 0, ...counts } },
});
const verified = (counts) => ({
  verification: { state: 'done', counts: { equal: 2, different: 0, skipped: 0, ...counts } },
});
const READY = {
  ...tables({ live: 2 }),
  ...schema({ at_cutover: 1, extra: 1 }),
  ...verified({}),
  refusal: null,
  caughtUp: false,
  lagMs: 40,
  waitingToSyncBytes: 800,
  leftBehind: [],
};

test.each([
  [{}, 'running', 'ready ready ready ready ready'],
  [{}, 'stopped', 'blocked warning unknown ready ready'],
  [
    { ...tables({ live: 1, copying: 1 }), ...schema({ building: 1 }), lagMs: 60_000 },
    'running',
    'waiting waiting waiting ready ready',
  ],
  [{ ...tables({ live: 1, paused: 1 }), ...verified({ skipped: 1 }) }, 'running', 'blocked ready ready warning ready'],
  [
    { ...tables({}), schema: null, verification: null, waitingToSyncBytes: null, leftBehind: null },
    'starting',
    'waiting unknown waiting warning unknown',
  ],
])('a line is ready only where that was measured (%#)', (change, state, verdicts) => {
  const lines = [tablesLine, lagLine, schemaLine, verificationLine, leftBehindLine];
  expect(lines.map((line) => line({ ...READY, ...change }, state).verdict).join(' ')).toBe(verdicts);
});

test('a blocked object keeps a cutover from starting, and a warning does not', () => {
  const why = (change) => whyNotReady({ ...READY, ...change }, 'running');
  expect(why({ verification: null, leftBehind: [{ severity: 'warning' }] })).toBeNull();
  expect(why(schema({ blocked: 2 }))).toBe('The schemas differ in 2 objects, which blocks the cutover.');
});
