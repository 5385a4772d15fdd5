import { expect, it } from 'vitest';
import type { Slot } from '@/lib/model/pipelines/api';
import { FURTHER_SLOT_METRICS, SLOT_METRICS, type SlotContext } from './slot-readings';

const UNREAD: Slot = {
  name: 'slot',
  status: 'unknown',
  connected: null,
  waitingToSyncBytes: null,
  retainedBytes: null,
  walRetentionRemainingBytes: null,
  lastCheckInMs: null,
  lagMs: null,
  lostInMs: null,
  caughtUpInMs: null,
};
const METRICS = [...SLOT_METRICS, ...FURTHER_SLOT_METRICS];

function read(label: string, slot: Partial<Slot>, context: SlotContext = {}) {
  return METRICS.find((metric) => metric.label === label)!.read({ ...UNREAD, status: 'reserved', ...slot }, context);
}

it('reads Unknown throughout for a slot that cannot be read', () => {
  expect(METRICS.map((metric) => metric.read(UNREAD, { caughtUp: null }).text)).toEqual(Array(7).fill('Unknown'));
});

it('tells zero, unknown, unlimited and lost retention apart', () => {
  const label = 'WAL retention remaining';
  expect(read(label, { walRetentionRemainingBytes: 0 })).toEqual({ kind: 'figure', text: '0 B' });
  expect(read(label, { walRetentionRemainingBytes: null })).toEqual({ kind: 'absent', text: 'Unknown' });
  expect(read(label, { walRetentionRemainingBytes: 'unlimited' })).toEqual({ kind: 'unlimited', text: 'Unlimited' });
  expect(read(label, { status: 'lost', walRetentionRemainingBytes: 'unlimited' })).toMatchObject({ text: 'None' });
});

it('says Caught up on the server’s verdict, but never of a lost slot', () => {
  expect(read('Waiting to sync', { waitingToSyncBytes: 200 }, { caughtUp: true }).text).toBe('Caught up');
  expect(read('Waiting to sync', { waitingToSyncBytes: 200 }, { caughtUp: false }).text).toBe('200 B');
  expect(read('Waiting to sync', { waitingToSyncBytes: 0, status: 'lost' }, { caughtUp: true }).text).toBe('0 B');
});

it('warns of a missing connection only while one is expected', () => {
  expect(read('Connected', { connected: false }, { expectConnected: true })).toMatchObject({ tone: 'warning' });
  expect(read('Connected', { connected: false })).toMatchObject({ text: 'Not connected', tone: 'neutral' });
});
