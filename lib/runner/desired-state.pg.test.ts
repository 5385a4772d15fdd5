import { expect, test } from 'vitest';
import { listIngests } from '@/lib/control/monitoring/list-ingests';
import { startPipeline, stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { listActivity } from '@/lib/control/pipelines/read-pipelines';
import { updatePipeline } from '@/lib/control/pipelines/update-pipeline';
import { updateSource } from '@/lib/control/sources/manage-sources';
import { setTablesPaused } from '@/lib/control/tables/pause-tables';
import { repairTables, restartTables } from '@/lib/control/tables/restart-tables';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { readWork } from '@/lib/store/pipelines/work';
import { asTester } from '@/lib/testing/actors';
import { eventually } from '@/lib/testing/eventually';
import { playProcess } from '@/lib/testing/played-process';
import { newShop, ORDERS, processesOf, TestInstallation, USERS } from '@/lib/testing/test-installation';

const only = (table) => ({ scope: 'tables', tables: [table] });

test('one process goes on through every edit and request that it can follow', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  await installation.startRunner();
  const { id, sourceId, settings } = await installation.addLivePipeline(shop);
  const edit = (request) => asTester(store, () => updatePipeline(store, id, request));
  const processOf = async () => [processesOf(id), (await findPipeline(store.db, id)).observed.epoch];
  const before = await processOf();

  await edit({ name: 'Renamed', start: true });
  await edit({});
  await edit({
    publication: 'p',
    settings,
    destination: { type: 'postgres', connectionString: shop.to.url },
    replaceExistingTables: true,
  });
  await edit({ settings: { costPerGbCopied: 1, costPerGbStreamed: 2 } });
  await updateSource(store, sourceId, { name: 'Renamed too', connectionString: shop.from.url });

  const sumsAt = (end) => end.query('select (select sum(total) from orders) a, (select sum(id) from users) b');
  const expected = await sumsAt(shop.from);
  for (const request of [repairTables, restartTables]) {
    await shop.to.query('update orders set total = 0 where id = 7; delete from users where id = 7');
    await asTester(store, () => request(store, id, only(ORDERS)));
    await installation.untilLive(id);
    expect(await sumsAt(shop.to)).toEqual([{ a: '5050', b: '5043' }]);
    await asTester(store, () => request(store, id, { scope: 'all' }));
    await installation.untilLive(id);
    expect(await sumsAt(shop.to)).toEqual(expected);
  }

  // At the lowest limit, this copy would take over half an hour.
  await edit({ settings: { maxCopyBytesPerSecond: 1024 } });
  await shop.from.query(`create table wide (id int primary key, body text);
    insert into wide select n, repeat('x', 1000) from generate_series(1, 2000) n; alter publication p add table wide`);
  await installation.until(id, { tables: [{ name: 'wide', state: 'copying' }, { state: 'live' }, { state: 'live' }] });
  await shop.from.query('insert into orders values (500, 1)');
  await eventually(async () => expect(await shop.to.value('select max(id) from orders')).toBe(500));
  await edit({ settings: { maxCopyBytesPerSecond: null } });
  await installation.until(id, { tableCounts: { live: 3 } });
  expect(await processOf()).toEqual(before);

  const { entries } = await listActivity(store, id);
  expect(entries.flatMap(({ actor, kind, message }) => (actor ? [`${kind}: ${message}`] : [])).reverse()).toEqual([
    'change: Created the pipeline.',
    'start: Started the pipeline.',
    'change: Edited the pipeline: Name.',
    'change: Edited the pipeline: Cost per GB copied, Cost per GB streamed.',
    'repair: Asked for a repair of public.orders.',
    'repair: Asked for a repair of all tables.',
    'restart: Restarted public.orders.',
    'restart: Restarted all tables.',
    'change: Edited the pipeline: Copy speed limit.',
    'change: Edited the pipeline: Copy speed limit.',
  ]);

  expect(await edit({ settings: { batchWaitMs: 5 } })).toMatchObject({ settings: { batchWaitMs: 5 } });
  await eventually(async () => expect((await processOf())[1]).toBeGreaterThan(before[1]));
});

/** A pipeline with no runner, whose process is played by the test. */
async function unattended() {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const { id } = await installation.addPipeline(shop);
  const work = async () => (await readWork(store.db)).pipelines.at(0);
  async function becomes(state, failure = null) {
    await startPipeline(store, id);
    const { outbox, send } = await playProcess(store, id);
    outbox.setStatus({ state, failure, incidentCount: 0, stream: null, hasProcess: state !== 'gave_up' });
    await send();
  }
  return { installation, store, shop, id, work, becomes };
}

test('a restart outweighs a repair, whichever comes first, and neither resumes a table that it does not name', async () => {
  const { installation, store, shop, id, work, becomes } = await unattended();
  const [orders, users] = await shop.from.value(`select array['orders'::regclass, 'users'::regclass]::oid[]::int[]`);
  const [some, none] = [expect.any(Number), { all: 0, byOid: {} }];
  const desired = async () => (await work()).desired;
  await becomes('running');
  const { revision } = await work();
  const idle = { pausedTableOids: [], restarts: none, repairs: none, cascadeRequest: 0, maxCopyBytesPerSecond: null };
  expect(await desired()).toEqual(idle);

  await Promise.all([1, 2].map(() => repairTables(store, id, only(ORDERS))));
  expect(await desired()).toEqual({ ...idle, repairs: { all: 0, byOid: { [orders]: some } } });
  await restartTables(store, id, only(ORDERS));
  await repairTables(store, id, only(ORDERS));
  expect(await desired()).toEqual({ ...idle, restarts: { all: 0, byOid: { [orders]: some } } });

  await setTablesPaused(store, id, [USERS], true);
  await repairTables(store, id, { scope: 'all' });
  const { repairs, restarts, pausedTableOids } = await desired();
  expect(repairs.all).toBeGreaterThan(restarts.byOid[orders]);
  expect(pausedTableOids).toEqual([users]);
  await installation.until(id, { tables: [{ state: 'paused' }, { name: 'orders', state: 'restarting' }] });
  await repairTables(store, id, only(USERS));
  await installation.until(id, { tables: [{ state: 'restarting' }, { name: 'users', state: 'queued' }] });
  expect(await listIngests(store)).toMatchObject([{ state: 'enabled' }, { state: 'enabled' }]);

  expect(await work()).toMatchObject({ revision });
  await expect(repairTables(store, id, only({ ...USERS, name: 'Users' }))).rejects.toMatchObject({
    status: 404,
  });
  expect((await listActivity(store, id)).entries.slice(0, 5).map(({ message }) => message)).toEqual([
    'Asked for a repair of public.users. That resumed public.users.',
    'Asked for a repair of all tables. That left public.users paused, to be repaired on resuming.',
    'Paused public.users.',
    'Restarted public.orders.',
    'Asked for a repair of public.orders.',
  ]);
});

test('a pipeline that has failed, given up or stopped gets a new process only from what is meant to give it one', async () => {
  const { store, id, work, becomes } = await unattended();
  const at = new Date().toISOString();
  const failure = { code: 'broken', step: 'ingestion', summary: '', message: '', since: at, nextRetryAt: null };
  const conditions = {
    retrying: () => becomes('failed', { ...failure, nextRetryAt: at }),
    failed: () => becomes('failed', failure),
    gaveUp: () => becomes('gave_up', failure),
    stopped: () => becomes('running').then(() => stopPipeline(store, id)),
  };
  let batchWaitMs = 0;
  const actions = {
    noChange: () => updatePipeline(store, id, {}),
    setting: () => updatePipeline(store, id, { settings: { batchWaitMs: ++batchWaitMs } }),
    start: () => updatePipeline(store, id, { start: true }),
    repair: () => repairTables(store, id, { scope: 'all' }),
    restart: () => restartTables(store, id, only(ORDERS)),
  };
  const revivedBy = {};
  for (const [condition, enter] of Object.entries(conditions)) {
    revivedBy[condition] = [];
    for (const [name, act] of Object.entries(actions)) {
      await enter();
      const { revision } = await findPipeline(store.db, id);
      await act();
      const after = await work();
      if (after?.shouldRun && after.revision > revision) revivedBy[condition].push(name);
    }
  }
  const [all, starting] = [Object.keys(actions), ['start', 'repair', 'restart']];
  expect(revivedBy).toEqual({ retrying: all, failed: all, gaveUp: starting, stopped: starting });
});
