import { expect, test } from 'vitest';
import { listIngests } from '@/lib/control/monitoring/list-ingests';
import { restartPipeline, startPipeline, stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { setTablesPaused } from '@/lib/control/tables/pause-tables';
import { restartTables } from '@/lib/control/tables/restart-tables';
import { eventually } from '@/lib/testing/eventually';
import { failure, tableReport } from '@/lib/testing/reports';
import { newShop, ORDERS, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { writeReportBatch } from '../pipelines/reports';
import { claimPipeline } from '../pipelines/work';
import { runReadOnlyQuery } from '../read-only-query';

const OVERVIEW = `SELECT table_name, stream_name, state, phase,
       has_worker, apply_count, last_commit_time, live_lag_ms, last_error, error_count
FROM information_schema.cdc_ingests;`;
const HEALTH = `SELECT table_name, phase, has_worker, live_lag_ms, last_error
FROM information_schema.cdc_ingests
WHERE state = 'error' OR (state = 'enabled' AND (NOT has_worker OR last_error IS NOT NULL));`;
const ONE_TABLE = `SELECT table_name, state, phase, last_commit_time, last_error
FROM information_schema.cdc_ingests
WHERE table_name = 'orders';`;

async function liveShop(more) {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  await installation.startRunner();
  const pipeline = await installation.addLivePipeline(shop, more);
  const until = (...rows) => eventually(async () => expect(await listIngests(installation.store)).toMatchObject(rows));
  return { ...installation, ...shop, pipeline, id: pipeline.id, until };
}

test('the usual three queries follow a table through a failure, which counts once however often it is retried', async () => {
  const { store, database, from, to, pipeline, until } = await liveShop();
  const rows = async (text) => (await runReadOnlyQuery(database.url, text)).rows.sort();
  const [count, time] = [expect.stringMatching(/^\d+$/), expect.stringMatching(/^\d{4}-/)];
  expect(await rows(OVERVIEW)).toEqual(
    ['orders', 'users'].map((name) => [
      name,
      pipeline.name,
      'enabled',
      'streaming',
      't',
      count,
      time,
      count,
      null,
      '0',
    ]),
  );
  expect(await rows(HEALTH)).toEqual([]);

  await to.query('alter table orders add constraint no_negatives check (total >= 0)');
  await from.query('insert into orders values (500, -1)');
  await eventually(async () =>
    expect(
      await database.value(`select max((failure ->> 'attempts')::int) from tailrace.pipeline_tables`),
    ).toBeGreaterThan(1),
  );
  const cause = expect.stringContaining('no_negatives');
  expect(await rows(HEALTH)).toEqual([['orders', 'streaming', 't', count, cause]]);
  expect(await rows(ONE_TABLE)).toEqual([['orders', 'enabled', 'streaming', time, cause]]);
  expect(await listIngests(store, { unhealthy: true })).toMatchObject([
    {
      database_name: to.name,
      schema_name: 'public',
      stream_schema: pipeline.sourceName,
      error_count: 1,
      cascade_count: null,
    },
  ]);

  await to.query('alter table orders drop constraint no_negatives');
  await until({ last_error: null, error_count: 1 }, { error_count: 0 });
});

test('a table out of attempts stays in error through a pause and a stop, until it is restarted', async () => {
  const { store, from, to, id, until } = await liveShop({ settings: { giveUpAfterAttempts: 2, giveUpAfterMs: 0 } });
  await to.query('alter table orders add constraint no_negatives check (total >= 0)');
  await from.query('insert into orders values (500, -1)');
  const ended = { state: 'error', phase: null, last_error: expect.stringContaining('no_negatives') };
  await until({ ...ended, has_worker: true }, { state: 'enabled' });
  // The main slot keeps up, which says nothing of a table that it no longer feeds.
  await until({ source_lag_ms: null }, { source_lag_ms: expect.any(Number), source_lag_is_lower_bound: false });
  await setTablesPaused(store, id, [ORDERS, USERS], true);
  await until(ended, { state: 'paused', phase: null, has_worker: true });
  await stopPipeline(store, id);
  const noWorker = { has_worker: false, apply_count: 0, error_count: 0, last_commit_time: null, live_lag_ms: null };
  await until({ ...ended, ...noWorker }, { state: 'paused', ...noWorker });
  await to.query('alter table orders drop constraint no_negatives');
  await restartTables(store, id, { scope: 'failed' });
  await setTablesPaused(store, id, [ORDERS], false);
  await until({ state: 'enabled', phase: 'streaming', last_error: null }, { state: 'paused' });
});

test("what a worker reports of the whole pipeline reaches each table's row", async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id } = await installation.addPipeline(await newShop());
  const row = async () => (await listIngests(store))[0];
  expect(await row()).toMatchObject({ state: 'paused', has_worker: false });
  await startPipeline(store, id);
  expect(await row()).toMatchObject({ state: 'enabled', has_worker: false });
  const { epoch } = (await claimPipeline(store, id, null)).assignment;
  expect(await row()).toMatchObject({ has_worker: true, phase: null });

  let sequence = 0;
  const table = tableReport(1, {
    phase: 'backfilling',
    state: 'error',
    incidentCount: 1,
    failure: failure('of the table', { step: 'initial_load', since: '2020-01-02T00:00:00Z' }),
  });
  const tell = (state, failure) => {
    const status = { state, failure, hasProcess: true, incidentCount: 2, stream: null };
    return writeReportBatch(store, id, {
      epoch,
      sequence: ++sequence,
      status,
      rowsApplied: 0,
      tables: [table],
      publishedOids: [1],
      events: [],
    });
  };
  await tell('running', failure('later bookkeeping', { step: 'bookkeeping' }));
  expect(await row()).toMatchObject({
    state: 'enabled',
    phase: 'backfilling',
    last_error: 'later bookkeeping',
    error_count: 3,
  });
  await tell('running', failure('earlier bookkeeping', { step: 'bookkeeping', since: '2020-01-01T00:00:00Z' }));
  expect(await row()).toMatchObject({ last_error: 'of the table' });
  await tell('running', null);
  expect(await row()).toMatchObject({ last_error: 'of the table' });

  await database.query(`update tailrace.pipeline_status set reported_at = now() - interval '16 seconds'`);
  expect(await row()).toMatchObject({ state: 'enabled', has_worker: false, phase: null, error_count: 0 });

  await tell('failed', failure('the slot is lost', { nextRetryAt: null, since: '2020-01-01T00:00:00Z' }));
  expect(await row()).toMatchObject({ state: 'error', phase: null, has_worker: true, last_error: 'the slot is lost' });
  await restartPipeline(store, id);
  expect(await row()).toMatchObject({ state: 'enabled', has_worker: false });
});
