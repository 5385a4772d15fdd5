import { expect, test } from 'vitest';
import { DEFAULT_THRESHOLDS } from '@/lib/model/alerts/thresholds';
import { MB, recordSlot } from '@/lib/testing/recorded-slot';
import { assessReplica } from './assess-replica';

const STANDBY = {
  id: 'one',
  name: 'one',
  connected: true,
  syncMode: 'async',
  replayLagBytes: 0,
  replayLagMs: 0,
  flushLagMs: 0,
  lowerBoundLags: [],
};
const BEHIND = { replayLagBytes: 90 * MB, replayLagMs: 90_000 };
const GONE = { connected: false, replayLagBytes: null, replayLagMs: null, lastSeenAt: new Date(0).toISOString() };
const { trend: DRAINING } = recordSlot([
  { seconds: 200, writes: 1 },
  { seconds: 60, writes: 1, reads: 2 },
]).at(-1);
const AT_RISK = { code: 'slot_at_risk', severity: 'warning', message: 'Its slot.' };

test.each([
  ['caught up', {}, {}, null, false],
  ['a moment behind', { ...BEHIND, replayLagMs: 2000 }, {}, null, false],
  ['just under the threshold', { ...BEHIND, replayLagMs: 50_000 }, {}, null, true],
  ['not replaying', BEHIND, {}, ['warning', 'not replaying'], true],
  ['behind since before the samples', { ...BEHIND, lowerBoundLags: ['replay'] }, {}, ['warning', 'at least'], true],
  ['not receiving', { ...BEHIND, flushLagMs: 90_000 }, {}, ['warning', 'slow to reach'], true],
  ['delaying commits', { ...BEHIND, flushLagMs: 90_000, syncMode: 'sync' }, {}, ['critical', 'commits'], true],
  ['catching up', BEHIND, { trend: DRAINING }, ['info', 'caught up in about 2 min'], true],
  ['connected, with no lag to read', { replayLagBytes: null, replayLagMs: null }, {}, null, false],
  ['gone, and waited for', GONE, { nowMs: 10_000, commitsHang: true }, ['critical', 'commits hang'], true],
  ['restarting', GONE, { nowMs: 10_000 }, null, true],
  ['gone', GONE, { nowMs: 300_000 }, ['warning', 'last seen about 5 min ago'], true],
  ['gone, with its slot at risk', GONE, { nowMs: 300_000, slotVerdicts: [AT_RISK] }, ['warning', 'Its slot.'], true],
])('a standby that is %s', (_, replica, facts, expected, isOpen) => {
  const { verdicts, openCodes } = assessReplica(
    { replica: { ...STANDBY, ...replica }, slotVerdicts: [], ...facts },
    DEFAULT_THRESHOLDS,
  );
  expect(verdicts).toMatchObject(
    expected ? [{ severity: expected[0], message: expect.stringContaining(expected[1]) }] : [],
  );
  expect(openCodes.includes('replica_lagging')).toBe(isOpen);
});
