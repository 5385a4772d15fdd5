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

const table = (state, more) => ({ schema: 's', name: state, state, hasWorker: false, hasDeadRows: false, ...more });
const COPYING = table('d', { hasWorker: true });

test.each([
  ['running', {}, 'running', ['live']],
  ['without a worker', { hasWorker: false }, 'down', ['not_available']],
  ['disabled', { enabled: false, hasWorker: false }, 'disabled', ['paused']],
  ['disabled, with old errors', { enabled: false, applyErrorCount: 1 }, 'disabled', ['paused']],
  ['disabled before any error', { enabled: false, disablesOnError: true }, 'disabled', ['paused']],
  ['seen on a standby', { hasWorker: false, isOnStandby: true }, 'standby', ['unknown']],
  ['about to copy', { tables: [table('i')] }, 'running', ['queued']],
  ['copying, with old errors', { syncErrorCount: 3, tables: [COPYING, table('i')] }, 'running', ['copying', 'queued']],
  ['between two attempts', { syncErrorCount: 3, tables: [table('d'), table('r')] }, 'failing', ['error', 'live']],
  ['between two attempts on Postgres 14', { syncErrorCount: null, tables: [table('d')] }, 'failing', ['error']],
  ['in a later attempt', { syncErrorCount: 3, tables: [{ ...COPYING, hasDeadRows: true }] }, 'failing', ['error']],
  ['unable to begin a copy', { syncErrorCount: 3, tables: [table('i')] }, 'failing', ['error']],
])('a subscription that is %s', (_, facts, state, tableStates) => {
  const healthy = { enabled: true, hasWorker: true, syncErrorCount: 0, lastMessageAt: null, tables: [table('r')] };
  expect(describeSubscription({ ...healthy, ...facts })).toMatchObject({
    state,
    tables: tableStates.map((state) => ({ state })),
  });
});
