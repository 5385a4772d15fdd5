import { expect, test } from 'vitest';
import { measureSlot } from './slot-metrics';

const SOURCE = { atMs: 50_000, position: 1000 };
const SLOT = {
  name: 's',
  active: true,
  walStatus: 'reserved',
  restartPosition: 400,
  confirmedPosition: 700,
  safeWalBytes: null,
  replyAgeMs: 1200.4,
};
const TRAIL = [
  [10_000, 600],
  [20_000, 700],
  [30_000, 800],
  [40_000, 1000],
];

test.each([
  [
    {},
    {
      waitingToSyncBytes: 300,
      retainedBytes: 600,
      walRetentionRemainingBytes: 'unlimited',
      lastCheckInMs: 1200,
      lagMs: 20_000,
    },
  ],
  [{ confirmedPosition: 1000 }, { waitingToSyncBytes: 0, lagMs: 0 }],
  [{ confirmedPosition: 500 }, { lagMs: 40_000, isLagLowerBound: true }],
  [{ walStatus: 'unreserved', invalidation: 'rows_removed' }, { status: 'lost' }],
  [{ confirmedPosition: 1010 }, { waitingToSyncBytes: 0 }],
  [
    { walStatus: 'unreserved', safeWalBytes: -5 },
    { status: 'unreserved', walRetentionRemainingBytes: 0 },
  ],
  [
    { walStatus: 'lost', restartPosition: null },
    { walRetentionRemainingBytes: null, retainedBytes: null, waitingToSyncBytes: 300 },
  ],
  [{ walStatus: 'something new' }, { status: 'unknown', walRetentionRemainingBytes: null }],
  [{ confirmedPosition: null }, { waitingToSyncBytes: null, lagMs: null }],
  [{ replyAgeMs: -3000 }, { lastCheckInMs: 0 }],
  [{ replyAgeMs: null }, { lastCheckInMs: 4000 }],
])('%j measures as %j', (slot, metrics) => {
  expect(measureSlot({ ...SLOT, ...slot }, SOURCE, { trail: TRAIL, reportedCheckInMs: 4000 })).toMatchObject(metrics);
});

test('what was not measured is unknown, not zero', () => {
  expect(measureSlot({ ...SLOT, replyAgeMs: null }, SOURCE, { trail: null })).toMatchObject({
    lagMs: null,
    lastCheckInMs: null,
  });
});
