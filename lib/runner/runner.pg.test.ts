import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { listIngests } from '@/lib/control/monitoring/list-ingests';
import { readHistory } from '@/lib/control/monitoring/read-history';
import { listLogs } from '@/lib/control/monitoring/read-logs';
import { startPipeline, stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { listActivity, listPipelines } from '@/lib/control/pipelines/read-pipelines';
import { sealConnection } from '@/lib/store/sources/sealed-connection';
import { changeSource } from '@/lib/store/sources/sources';
import { WAKE_CHANNEL } from '@/lib/store/wake-runners';
import { asTester } from '@/lib/testing/actors';
import { bundle } from '@/lib/testing/bundle';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, processesOf, slotsOf, TestInstallation } from '@/lib/testing/test-installation';

async function ownServer() {
  const server = await startPostgresServer();
  onTestFinished(server.destroy);
  return server;
}

async function expectToArrive({ from, to }, id) {
  await from.query('insert into orders values ($1, 1)', [id]);
  await eventually(async () => expect(await to.value('select count(*)::int from orders where id = $1', [id])).toBe(1));
}

test('starts, records history unwatched, shows lag while stopped, and catches up', async () => {
  const shop = await newShop({ from: await (await ownServer()).newDatabase() });
  const installation = await TestInstallation.open();
  const { store } = installation;
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  await expectToArrive(shop, 1001);
  await installation.until(id, { caughtUp: true, findings: [], tables: [{ inserts: 1 }, { inserts: 0 }] });

  await asTester(store, () => stopPipeline(store, id));
  await installation.until(id, { state: 'stopped', error: null, tableCounts: { live: 2 } });
  expect(processesOf(id)).toEqual([]);
  await shop.from.query('insert into orders select n, n from generate_series(2001, 12000) n');
  await eventually(async () => {
    const { points, markers } = await readHistory(store, id, '15m');
    expect(points.at(-1).waitingToSyncBytes).toBeGreaterThan(1e6);
    expect(points[0].waitingToSyncBytes).toBeNull();
    expect(markers.map(({ kind }) => kind)).toEqual(['start', 'stop']);
    expect((await listIngests(store))[0].source_lag_ms).toBeGreaterThan(0);
  });
  expect(
    (await installation.until(id, { caughtUp: false, slot: { connected: false } })).lagSparkline.some(
      (bytes) => bytes > 1e6,
    ),
  ).toBe(true);

  await Promise.all([asTester(store, () => startPipeline(store, id)), asTester(store, () => startPipeline(store, id))]);
  await installation.until(id, { state: 'running', caughtUp: true, tables: [{ inserts: 10_001 }, {}] });
  expect((await listActivity(store, id)).entries.map(({ actor, message }) => `${actor}: ${message}`).reverse()).toEqual(
    [
      'tester: Created the pipeline.',
      'tester: Started the pipeline.',
      'null: The pipeline is running.',
      'tester: Stopped the pipeline.',
      'null: The pipeline stopped.',
      'tester: Started the pipeline.',
      'null: The pipeline is running.',
    ],
  );
});

test("is caught up although its own writes add to the source server's WAL", async () => {
  const server = await ownServer();
  const installation = await TestInstallation.open(await server.newDatabase());
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(
    await newShop({ from: await server.newDatabase(), to: await server.newDatabase() }),
  );
  await eventually(async () =>
    expect((await installation.until(id, { caughtUp: true })).slot.waitingToSyncBytes).toBeGreaterThan(0),
  );
});

test('a crashed process is Failed with the cause, and is started again; a signalled one is no crash', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  process.kill(processesOf(id)[0], 'SIGKILL');
  await installation.until(id, {
    state: 'failed',
    error: { code: 'process_crashed', nextRetryAt: expect.any(String) },
  });
  await installation.untilLive(id);
  process.kill(processesOf(id)[0], 'SIGTERM');
  await installation.until(id, { state: 'starting' });
  await expectToArrive(shop, 1001);
  const { markers } = await readHistory(installation.store, id, '15m');
  expect(JSON.stringify(await listActivity(installation.store, id))).not.toContain('recovered');
  expect(markers.map(({ kind }) => kind).slice(-2)).toEqual(['stop', 'start']);
  expect((await listLogs(installation.store, { search: 'process_crashed' })).entries).toMatchObject([
    { count: 1, message: expect.stringContaining('SIGKILL') },
  ]);
});

test('a frozen process is Unknown and no worker, and is Running again if it thaws', async () => {
  const installation = await TestInstallation.open();
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(await newShop());
  const [pid] = processesOf(id);
  process.kill(pid, 'SIGSTOP');
  try {
    await installation.until(id, { state: 'unknown', findings: [{ code: 'pipeline_failed' }] });
    expect(await listIngests(installation.store)).toMatchObject([{ has_worker: false }, { has_worker: false }]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await installation.untilLive(id);
  expect(processesOf(id)).toEqual([pid]);
});

test('a process that keeps crashing runs out of attempts, and is left Stopped with the reason', async () => {
  const installation = await TestInstallation.open();
  await installation.startRunner(await bundle({ stdin: { contents: 'process.exit(3)' } }));
  const { id } = await installation.addPipeline(await newShop(), {
    settings: { giveUpAfterAttempts: 2, giveUpAfterMs: 0 },
  });
  await startPipeline(installation.store, id);
  await installation.until(id, {
    state: 'stopped',
    error: { attempts: 2, nextRetryAt: null, message: expect.stringContaining('exit code 3') },
  });
});

test('a process that will not stop is killed', async () => {
  const installation = await TestInstallation.open();
  await installation.startRunner(await bundle({ stdin: { contents: 'process.on("message", () => {})' } }));
  const { id } = await installation.addPipeline(await newShop());
  await startPipeline(installation.store, id);
  await eventually(() => expect(processesOf(id)).toHaveLength(1));
  await stopPipeline(installation.store, id);
  await installation.until(id, { state: 'stopping', tableCounts: { not_available: 2 } });
  await installation.until(id, { state: 'stopped', error: null });
  expect(processesOf(id)).toEqual([]);
});

test('a process that outlived the clean-up of its pipeline by another runner leaves no slot', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  // All that a runner which was frozen or cut off finds of it afterwards.
  await installation.database.query(`delete from tailrace.pipelines; notify ${WAKE_CHANNEL}`);
  await eventually(async () => {
    expect([processesOf(id), await slotsOf(shop.from)]).toEqual([[], []]);
    expect(await shop.to.query('select from _tailrace.pipelines')).toEqual([]);
  });
});

test('a pipeline runs on through an outage of the state store, and what it did meanwhile is counted once', async () => {
  const [server, shop] = [await ownServer(), await newShop()];
  const installation = await TestInstallation.open(await server.newDatabase());
  const runner = await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  const [before] = processesOf(id);
  await expectToArrive(shop, 1001);
  await server.crash();
  await expectToArrive(shop, 1002);
  await expectToArrive(shop, 1003);
  await server.start();
  await installation.until(id, { state: 'running', tables: [{ inserts: 3 }, {}] });
  expect(processesOf(id)).toEqual([before]);
  await stopPipeline(installation.store, id);
  await installation.until(id, { state: 'stopped', tables: [{ inserts: 3 }, {}] });
  expect(
    (await listActivity(installation.store, id)).entries.filter(({ message }) => message.includes('running')),
  ).toHaveLength(1);

  await startPipeline(installation.store, id);
  await installation.untilLive(id);
  await server.crash();
  await runner.stop();
  expect(processesOf(id)).toEqual([]);
});

test('a source that never answers reads Unknown, and leaves the others sampled and shown', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const [dead, shop] = [await newShop(), await newShop()];
  const silent = createServer((socket) => socket.resume().on('error', () => {})).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const { sourceId } = await installation.addPipeline(dead, { name: 'dead' });
  await changeSource(store.db, sourceId, sealConnection(store, { ...dead.from.settings, port: silent.address().port }));
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop, { name: 'well' });
  await eventually(async () =>
    expect((await readHistory(store, id, '15m')).points.at(-1).waitingToSyncBytes).not.toBeNull(),
  );
  await eventually(async () =>
    expect(await listPipelines(store)).toMatchObject([
      {
        slot: { status: 'unknown', connected: null },
        caughtUp: null,
        findings: [{ code: 'source_unreachable', message: expect.stringContaining('in time') }],
      },
      { slot: { status: 'reserved' }, findings: [] },
    ]),
  );
});
