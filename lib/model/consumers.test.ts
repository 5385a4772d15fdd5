import { expect, test } from 'vitest';
import { describeSubscription, groupEtlPipelines } from './consumers';

const row = (name, state, more = {}) => ({
  pipelineId: 'a_b',
  schema: 's',
  name,
  state,
  reason: null,
  solution: null,
  nextRetry: null,
  ...more,
});

test('etl slots are grouped by pipeline, whose ID may hold underscores', () => {
  const names = [
    'supabase_etl_table_sync_a_b_16400',
    'supabase_etl_apply_10',
    'supabase_etl_apply_9',
    'supabase_etl_other',
    'debezium',
  ];
  expect(groupEtlPipelines(names, [])).toMatchObject([
    { id: '9', applySlot: 'supabase_etl_apply_9' },
    { id: '10', applySlot: 'supabase_etl_apply_10' },
    { id: 'a_b', applySlot: null, tableSyncSlots: ['supabase_etl_table_sync_a_b_16400'] },
  ]);
});

test("etl's table states are translated, worst first, and a retry time that is none is left out", () => {
  const states = ['ready', 'sync_done', 'init', 'finished_copy', 'data_sync', 'constructor', 'errored'];
  const [{ tables, tableCounts }] = groupEtlPipelines(
    [],
    states.map((state) => row(state, state, { nextRetry: 'soon' })),
  );
  expect(tables.map(({ name, state }) => `${name} ${state}`)).toEqual([
    'errored error',
    'constructor unknown',
    'data_sync copying',
    'finished_copy copied',
    'init queued',
    'ready live',
    'sync_done live',
  ]);
  expect(tables[0].error.nextRetryAt).toBeNull();
  expect(tableCounts.live).toBe(2);
});

test.each([
  [true, true, 'running'],
  [true, false, 'down'],
  [false, false, 'disabled'],
])('a subscription with enabled %s and a worker %s is %s', (enabled, hasWorker, state) => {
  expect(describeSubscription({ enabled, hasWorker, tables: [], lastMessageAt: null }).state).toBe(state);
});
