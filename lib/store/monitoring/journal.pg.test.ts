import { expect, test } from 'vitest';
import { readHistory } from '@/lib/control/monitoring/read-history';
import { downloadLogs, listLogs } from '@/lib/control/monitoring/read-logs';
import { listActivity } from '@/lib/control/pipelines/read-pipelines';
import { readSupportBundle } from '@/lib/control/support/read-support-bundle';
import { HISTORY_RANGES } from '@/lib/model/monitoring/history-api';
import { bucketStartMs } from '@/lib/model/monitoring/history-ranges';
import { rangeParams } from '@/lib/model/monitoring/time-range';
import { event } from '@/lib/testing/reports';
import { newShop, ORDERS, TestInstallation } from '@/lib/testing/test-installation';
import { recordActivity } from '../pipelines/activity';
import { LOG_LIMITS, prune } from '../prune';
import { recordSamples } from './history';
import { appendLogs } from './logs';

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const OPERATOR = { name: 'tester', role: 'operator' };

async function setUp() {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id, sourceId, slot } = await installation.addPipeline(await newShop());
  const sample = (atMs, waitingToSyncBytes, walRetentionRemainingBytes = null, lags = {}) => {
    const memory = { sourceId, sampledAt: new Date(atMs), trail: [], trends: {}, lagsMs: {} };
    const amounts = { measuredMs: 2000, sourceWalBytes: 600, confirmedBytes: 200, rowsApplied: 5 };
    return store.transaction((tx) =>
      recordSamples(tx, memory, [
        { slotName: slot.name, waitingToSyncBytes, walRetentionRemainingBytes, ...amounts, ...lags },
      ]),
    );
  };
  const log = (agoMs, message, more) => {
    const at = new Date(Date.now() - agoMs).toISOString();
    return appendLogs(store.db, id, [{ ...event(message, more), at, firstAt: at, count: 1 }]);
  };
  return { installation, store, database, id, sample, log };
}

test('every range keeps the peak of lag and the low of retention, and shows gaps as gaps', async () => {
  const { store, id, sample } = await setUp();
  const atMs = bucketStartMs(Date.now() - MINUTE_MS, 5000);
  await sample(atMs, 9000, 70, { lagMs: 8000, exactLagMs: null });
  await sample(atMs + 2500, 10, 500, { lagMs: 20, exactLagMs: 20 });
  for (const range of HISTORY_RANGES) {
    const { points } = await readHistory(store, id, range);
    expect(points.length).toBeLessThan(340);
    expect(points.filter((point) => point.waitingToSyncBytes !== null)).toMatchObject([
      {
        waitingToSyncBytes: 9000,
        lagMs: 8000,
        exactLagMs: 20,
        walRetentionRemainingBytes: 70,
        sourceWalBytesPerSecond: 300,
        confirmedBytesPerSecond: 100,
        rowsPerSecond: 2.5,
      },
    ]);
  }
});

test('a sample stays only in the ranges that still reach it', async () => {
  const { store, database, id, sample } = await setUp();
  await sample(Date.now() - 10 * DAY_MS, 1);
  await sample(Date.now() - 31 * DAY_MS, 2);
  await prune(store.db, Date.now());
  expect(await database.value('select count(*)::int from tailrace.history')).toBe(2);
  expect((await readHistory(store, id, '30d')).points.flatMap((point) => point.waitingToSyncBytes ?? [])).toEqual([1]);
});

test('last night is read in fine buckets, with its own markers, log and activity', async () => {
  const { store, database, id, sample, log } = await setUp();
  const atMs = bucketStartMs(Date.now() - DAY_MS / 2, 90_000);
  const range = { fromMs: atMs - 10 * MINUTE_MS, toMs: atMs + 10 * MINUTE_MS };
  for (const [minutes, text] of [
    [-60, 'before'],
    [0, 'during'],
    [60, 'after'],
  ]) {
    await sample(atMs + minutes * MINUTE_MS, 100 + minutes);
    await log(Date.now() - atMs - minutes * MINUTE_MS, text, { summary: text });
    await recordActivity(store.db, id, { kind: 'error', summary: text, at: new Date(atMs + minutes * MINUTE_MS) });
  }
  for (const minutes of [9, 12]) await log(Date.now() - atMs - minutes * MINUTE_MS, 'went on', { summary: 'went on' });
  await prune(store.db, Date.now());
  const peaks = ({ bucketMs, points }) => [bucketMs, points.flatMap((point) => point.waitingToSyncBytes ?? [])];
  const view = await readSupportBundle(store, id, rangeParams(range));
  expect(peaks(view.history)).toEqual([15_000, [100]]);
  expect(view).toMatchObject({
    history: { range: null, markers: [{ label: 'during' }] },
    logs: [{ message: 'went on', count: 2 }, { message: 'during' }],
    activity: [{ message: 'during' }],
  });
  expect((await listActivity(store, id, { range: '6h' })).entries.map(({ message }) => message)).not.toContain('after');
  expect((await readSupportBundle(store, id, { range: '15m' })).logs).toHaveLength(4);

  // An earlier release kept each size only as far back as its preset reached.
  await sample(Date.now(), 1);
  await database.query('delete from tailrace.history where bucket_ms < 300000 and at_ms < $1', [
    Date.now() - DAY_MS / 4,
  ]);
  expect(peaks(await readHistory(store, id, range))).toEqual([5 * MINUTE_MS, [100]]);
});

test('repeats fold into a count until they pause, and filters take text as text', async () => {
  const { store, database, id, log } = await setUp();
  await log(90 * MINUTE_MS, 'refused', { level: 'error', table: ORDERS });
  for (const minutes of [8, 5, 2]) await log(minutes * MINUTE_MS, 'refused', { level: 'error', table: ORDERS });
  await log(0, '100% done');
  const counts = async (query) =>
    (await listLogs(store, query, OPERATOR)).entries.map(({ message, count }) => `${message} x${count}`);
  expect(await counts({ pipeline: id })).toEqual(['100% done x1', 'refused x3', 'refused x1']);
  expect(await counts({ table: 'Public.Orders', range: '1h' })).toEqual(['refused x3']);
  expect(await counts({ level: ['info', 'warning'] })).toEqual(['100% done x1']);
  expect(await counts({ search: '%' })).toEqual(['100% done x1']);
  expect(await counts({ pipeline: 'another' })).toEqual([]);
  expect(await counts({ search: 'DONE 100' })).toEqual(['100% done x1']);
  expect(await counts({ search: '"done 100"' })).toEqual([]);

  const older = { table: { schema: 'public', name: 'orders_2025' } };
  await log(2000, 'slow', { ...older, hint: 'Add an index.' });
  await log(1000, 'slow', { ...older, hint: 'End the lock.' });
  expect(await counts({ table: 'ord', range: '1h' })).toEqual(['slow x1', 'slow x1', 'refused x3']);
  expect(await counts({ table: 'public.orders', range: '1h' })).toEqual(['refused x3']);

  await database.query(`update tailrace.pipelines set destination = destination || '{"schemaPrefix": "shop_"}'`);
  expect(await counts({ table: 'Shop_public.orders', range: '1h' })).toEqual(['refused x3']);
  expect(await counts({ table: 'shop_public.orders_' })).toEqual(['slow x1', 'slow x1']);
  expect(await counts({ table: 'shop' })).toEqual([]);
});

test('logs are pruned by age, and by count for each pipeline; a download has all that are left, once', async () => {
  const { installation, store, database, id, log } = await setUp();
  await log(31 * DAY_MS, 'too old');
  await log(29 * DAY_MS, 'quiet');
  const noisy = await installation.addPipeline(await newShop());
  await database.query(
    `insert into tailrace.logs (pipeline_id, level, code, summary, message, fold_key, count, first_at, at)
     select $1, 'info', 'test', '', n, n, 1, now(), now() from generate_series(1, $2::int + 50) n`,
    [noisy.id, LOG_LIMITS.rowsPerPipeline],
  );
  await prune(store.db, Date.now());
  expect((await listLogs(store, { pipeline: id })).entries).toMatchObject([{ message: 'quiet' }]);
  let text = '';
  for await (const chunk of downloadLogs(store, { pipeline: noisy.id }, OPERATOR)) text += chunk;
  const numbers = text
    .trim()
    .split('\n')
    .map((line) => Number(JSON.parse(line).message));
  expect(numbers).toEqual(
    Array.from({ length: LOG_LIMITS.rowsPerPipeline }, (_, index) => LOG_LIMITS.rowsPerPipeline + 50 - index),
  );
});
