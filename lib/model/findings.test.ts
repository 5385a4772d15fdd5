import { expect, test } from 'vitest';
import { findPipelineTrouble } from './findings';

const MB = 1024 ** 2;
const SLOT = {
  name: 'main',
  status: 'reserved',
  connected: true,
  waitingToSyncBytes: MB,
  retainedBytes: MB,
  walRetentionRemainingBytes: 'unlimited',
};
const failure = (code) => ({ code, summary: `Summary of ${code}.`, message: 'A ROW VALUE', nextRetryAt: null });
const FAILED_TABLES = { count: 5, firstLabels: ['a.a', 'a.b', 'a.c'], hasEndedIntake: false };

function find({ slot = {}, growth = null, ...facts } = {}) {
  return findPipelineTrouble({
    state: 'running',
    error: null,
    sourceError: null,
    mainSlot: { slot: { ...SLOT, ...slot }, growthBytesPerSecond: growth, use: 'main' },
    tableSyncSlots: [],
    failedTables: { count: 0, firstLabels: [], hasEndedIntake: false },
    differentTables: { count: 0, firstLabels: [], areBeingCopied: false },
    ...facts,
  });
}
const using = (percent) => ({ retainedBytes: percent * MB, walRetentionRemainingBytes: (100 - percent) * MB });

test.each([
  ['all is well', {}, []],
  ['a stop by itself', { state: 'stopped', slot: { connected: false } }, []],
  ['74% used', { slot: using(74) }, []],
  ['75% used', { slot: using(75) }, ['warning slot_at_risk']],
  ['90% used', { slot: using(90) }, ['critical slot_at_risk']],
  [
    'unreserved with no lag',
    { slot: { status: 'unreserved', walRetentionRemainingBytes: 0, waitingToSyncBytes: 0 } },
    ['critical slot_at_risk'],
  ],
  ['a rate that exhausts it in minutes', { slot: using(10), growth: MB }, ['critical slot_at_risk']],
  ['that rate while caught up', { slot: { ...using(10), waitingToSyncBytes: 0 }, growth: MB }, []],
  [
    'an inactive slot that grows',
    { slot: { connected: false, retainedBytes: 2048 * MB }, growth: 1 },
    ['warning wal_piling_up'],
  ],
  ['an inactive slot that does not', { slot: { connected: false, retainedBytes: 2048 * MB } }, []],
  ['an active slot that grows', { slot: { retainedBytes: 2048 * MB }, growth: 1 }, []],
  [
    'a lost slot while stopped',
    { state: 'stopped', slot: { status: 'lost', walRetentionRemainingBytes: null } },
    ['critical slot_lost'],
  ],
  [
    'a replaced slot, and its effects',
    { state: 'failed', error: failure('slot_lost'), failedTables: FAILED_TABLES },
    ['critical slot_lost'],
  ],
  [
    'a dead source, and its effects',
    { state: 'failed', error: failure('source_unreachable'), sourceError: failure('source_unreachable') },
    ['critical source_unreachable'],
  ],
  [
    'a dead source of a stopped pipeline',
    { state: 'stopped', sourceError: failure('source_unreachable') },
    ['warning source_unreachable'],
  ],
  [
    'two causes',
    { state: 'failed', error: failure('destination_unreachable'), slot: using(80) },
    ['critical pipeline_failed', 'warning slot_at_risk'],
  ],
  [
    'a pipeline that gave up',
    { state: 'stopped', error: failure('destination_unreachable') },
    ['critical pipeline_failed'],
  ],
  ['a silent pipeline', { state: 'unknown' }, ['critical pipeline_failed']],
  ['tables being retried', { failedTables: FAILED_TABLES }, ['warning table_failed']],
  ['tables given up on', { failedTables: { ...FAILED_TABLES, hasEndedIntake: true } }, ['critical table_failed']],
])('%s', (_, facts, expected) => {
  const findings = find(facts);
  expect(findings.map(({ severity, code }) => `${severity} ${code}`)).toEqual(expected);
  expect(JSON.stringify(findings)).not.toContain('A ROW VALUE');
});

test('says when the slot will be lost', () => {
  expect(find({ slot: using(40), growth: (60 * MB) / 2400 })).toMatchObject([
    { severity: 'warning', message: expect.stringContaining('lost in about 40 min') },
  ]);
});

test('of several slots at risk, tells of the worst', () => {
  const tableSyncSlots = [
    { slot: { ...SLOT, ...using(95), name: 'sync' }, growthBytesPerSecond: null, use: 'table_sync' },
  ];
  expect(find({ slot: using(80), tableSyncSlots })).toMatchObject([{ slot: 'sync', severity: 'critical' }]);
});

test('names the first failed tables and counts the rest', () => {
  expect(find({ failedTables: FAILED_TABLES })[0].message).toContain('a.a, a.b, a.c and 2 more');
});
