import { expect, test } from 'vitest';
import { recordSlot } from '@/lib/testing/recorded-slot';
import { DEFAULT_THRESHOLDS } from '../alerts/thresholds';
import { assessPipeline } from './findings';

const failure = (code) => ({ code, summary: `Summary of ${code}.`, message: 'A ROW VALUE', nextRetryAt: null });
const FAILED_TABLES = { count: 5, firstLabels: ['a.a', 'a.b', 'a.c'], hasEndedIntake: false };
const STARTING_OVER = { tablesStartingOver: { count: 1, firstLabels: ['a.a'] } };
const LONG_SNAPSHOT = { heldSnapshots: { count: 1, firstLabels: ['a.a'], oldestMs: 60_000 } };
const DESTINATION_DOWN = { state: 'failed', error: failure('destination_unreachable') };
const using = (percent, use = 'main') => recordSlot([{ seconds: 5, writes: percent / 5 }], use, 100).at(-1);
const lost = (use) => recordSlot([{ seconds: 5, writes: 0, slot: { walStatus: 'lost' } }], use).at(-1);
const HEALTHY = recordSlot([{ seconds: 300, writes: 1, reads: 2 }]).at(-1);
const FALLING_BEHIND = recordSlot([{ seconds: 300, writes: 1 }]).at(-1);

function stagedFor(seconds, more) {
  const since = new Date(HEALTHY.nowMs - seconds * 1000).toISOString();
  return { cascade: { waiting: 'A reader has the file.', waitingSince: since, oldestStagedAt: since, ...more } };
}

function assess(facts) {
  const quiet = {
    state: 'running',
    error: null,
    sourceError: null,
    mainSlot: HEALTHY,
    tableSyncSlots: [],
    blockingPublications: [],
    unpublishedChildren: null,
    failedTables: { count: 0, firstLabels: [], hasEndedIntake: false },
    differentTables: { count: 0, firstLabels: [], areBeingCopied: false },
    tablesStartingOver: { count: 0, firstLabels: [] },
    heldSnapshots: { count: 0, firstLabels: [], oldestMs: 0 },
  };
  return assessPipeline({ ...quiet, ...facts }, DEFAULT_THRESHOLDS);
}

test.each([
  ['all is well', {}, []],
  ['a stop by itself', { state: 'stopped' }, []],
  ['a stop under writes', { state: 'stopped', mainSlot: FALLING_BEHIND }, ['warning lag_growing']],
  ['a lost slot while stopped', { state: 'stopped', mainSlot: lost('main') }, ['critical slot_lost']],
  ['a lost table-sync slot', { tableSyncSlots: [lost('table_sync')] }, ['warning slot_lost']],
  [
    'the same, once its table has failed',
    { tableSyncSlots: [lost('table_sync')], failedTables: FAILED_TABLES },
    ['warning table_failed'],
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
    'a dead destination, and its effects',
    { ...DESTINATION_DOWN, mainSlot: FALLING_BEHIND },
    ['critical pipeline_failed'],
  ],
  ['two dangers', { ...DESTINATION_DOWN, mainSlot: using(80) }, ['critical pipeline_failed', 'warning slot_at_risk']],
  ['a pipeline that gave up', { ...DESTINATION_DOWN, state: 'stopped' }, ['critical pipeline_failed']],
  [
    'a pipeline that gave up on a dead source',
    { state: 'stopped', error: failure('source_unreachable'), sourceError: failure('source_unreachable') },
    ['critical pipeline_failed'],
  ],
  ['a silent pipeline', { state: 'unknown' }, ['critical pipeline_failed']],
  ['a DuckDB file that a reader keeps stale', stagedFor(180), ['warning cascade_stale']],
  ['a cascade that has only just begun to wait', stagedFor(30), []],
  ["only a failing table's old batches", stagedFor(180, { waitingSince: null }), []],
  ['staged changes of a stopped pipeline', { ...stagedFor(180), state: 'stopped' }, ['info cascade_stale']],
  ['staged changes of a silent pipeline', { ...stagedFor(180), state: 'unknown' }, ['critical pipeline_failed']],
  ['a copy that keeps starting over', STARTING_OVER, ['warning copy_starting_over']],
  [
    'the same, between attempts',
    { ...STARTING_OVER, ...DESTINATION_DOWN },
    ['critical pipeline_failed', 'warning copy_starting_over'],
  ],
  ['a long snapshot', LONG_SNAPSHOT, ['warning snapshot_held']],
  ['both, once the pipeline is stopped', { ...STARTING_OVER, ...LONG_SNAPSHOT, state: 'stopped' }, []],
  ['tables being retried', { failedTables: FAILED_TABLES }, ['warning table_failed']],
  ['tables given up on', { failedTables: { ...FAILED_TABLES, hasEndedIntake: true } }, ['critical table_failed']],
])('%s', (_, facts, expected) => {
  const { verdicts } = assess(facts);
  expect(verdicts.map(({ severity, code }) => `${severity} ${code}`)).toEqual(expected);
  expect(JSON.stringify(verdicts)).not.toContain('A ROW VALUE');
});

test('a pipeline that gave up is said to need a start', () => {
  expect(assess({ ...DESTINATION_DOWN, state: 'stopped' }).verdicts[0].nextStep).toMatch(/start the pipeline/);
  expect(assess(DESTINATION_DOWN).verdicts[0].nextStep).not.toMatch(/start the pipeline/);
});

test('of several slots at risk, tells of the worst', () => {
  expect(assess({ mainSlot: using(80), tableSyncSlots: [using(95, 'table_sync')] }).verdicts).toMatchObject([
    { slot: 'tailrace_1_table_sync', severity: 'critical' },
  ]);
});

test('growing lag, which may be silenced, does not hide that another of its slots is at risk', () => {
  const { verdicts } = assess({ mainSlot: FALLING_BEHIND, tableSyncSlots: [using(80, 'table_sync')] });
  expect(verdicts.map(({ code }) => code)).toEqual(['lag_growing', 'slot_at_risk']);
});

test('names the first failed tables and counts the rest', () => {
  expect(assess({ failedTables: FAILED_TABLES }).verdicts[0].message).toContain('a.a, a.b, a.c and 2 more');
  const withCause = { ...FAILED_TABLES, firstCause: 'It was refused.' };
  expect(assess({ failedTables: withCause }).verdicts[0].message).toMatch(/replicated\. a\.a: It was refused\.$/);
});

test('a finding is not over while another hides it, or the pipeline is between states', () => {
  expect(assess({}).openCodes).toEqual([]);
  expect(assess({ unpublishedChildren: undefined }).openCodes).toEqual(['children_unpublished']);
  expect(assess({ ...DESTINATION_DOWN, mainSlot: FALLING_BEHIND }).openCodes).toContain('lag_growing');
  expect(assess({ mainSlot: lost('main') }).openCodes).toContain('slot_at_risk');
  expect(assess({ state: 'restarting' }).openCodes).toEqual(
    expect.arrayContaining(['table_failed', 'pipeline_failed']),
  );
});

test('a stopped pipeline is not said to be retrying its failed tables', () => {
  const nextStepWhile = (state) => assess({ state, failedTables: FAILED_TABLES }).verdicts[0].nextStep;
  expect(nextStepWhile('running')).toContain('Retries go on meanwhile');
  expect(nextStepWhile('stopped')).toContain('once the pipeline is running');
});
