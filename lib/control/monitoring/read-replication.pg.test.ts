import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { ATTACH_SQL } from '@/lib/model/monitoring/attach-consumer-sql';
import { SourceProbe } from '@/lib/postgres/monitoring/source-probe';
import { readSlotsWithPrefix } from '@/lib/postgres/replication/slots';
import { Sampler } from '@/lib/runner/sampler';
import { sealConnection } from '@/lib/store/sources/sealed-connection';
import { changeSource } from '@/lib/store/sources/sources';
import { consumeSlot, PG_RECVLOGICAL } from '@/lib/testing/consumer';
import { selectLinkedSources } from '@/lib/store/monitoring/links';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { postgresMajor } from '@/lib/testing/shared-servers';
import { startStandby } from '@/lib/testing/standby-server';
import { TEST_PASSWORD, TestDatabase } from '@/lib/testing/test-database';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { listPipelines } from '../pipelines/read-pipelines';
import { createSource } from '../sources/manage-sources';
import { listSources } from '../sources/read-sources';
import { judgeAll } from './judge-all';
import { closeLiveReadings } from './live-readings';
import { readAttention } from './read-attention';
import { readReplicaHistory, readSlotHistory } from './read-history';
import { listReplication, readReplication } from './read-replication';
import { dismissReplica, dropForeignSlot } from './remove-consumers';

let server;
beforeAll(async () => {
  server = await startPostgresServer({ settings: { wal_retrieve_retry_interval: '200ms', autovacuum: 'off' } });
});
afterAll(() => server.destroy());

async function newDatabase() {
  const database = await server.newDatabase();
  onTestFinished(async () => {
    for (const { subname } of await database.query('select subname from pg_subscription')) {
      await database
        .run(
          `alter subscription ${subname} disable`,
          `alter subscription ${subname} set (slot_name = none)`,
          `drop subscription ${subname}`,
        )
        .catch(() => undefined);
    }
    await database.drop();
  });
  return database;
}

async function watch({ store }, database, { sampled = false } = {}) {
  const { id } = await createSource(store, {
    name: `${database.settings.user} ${database.port}/${database.name}`,
    connectionString: database.url,
  });
  if (sampled) {
    const sampler = new Sampler(store, id, () => true);
    onTestFinished(() => sampler.stop());
  }
  const until = (expected) =>
    eventually(async () => {
      const replication = await readReplication(store, id);
      expect(replication).toMatchObject(expected);
      return replication;
    });
  return { id, until };
}

const above = (least) => expect.toSatisfy((value) => value > least);
const refusal = (status, code) => ({ status, body: { code } });
const makeSlot = (database, name) =>
  database.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [name]);
const write = (database) => database.query(`select pg_logical_emit_message(true, 'test', repeat('x', 2000000))`);

test('a standby is measured, watched as a source, missed when it goes, and dismissed', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const standby = await startStandby(server, 'Reports EU');
  onTestFinished(() => standby.destroy());
  const blindRole = await server.admin.newRole();
  const primary = await watch(installation, await server.admin.newRole('in role pg_monitor'), { sampled: true });
  const blind = await watch(installation, blindRole, { sampled: true });
  const itself = await watch(installation, standby.admin, { sampled: true });
  await primary.until({ replicas: [{ id: 'reports-eu', name: 'Reports EU', state: 'streaming', syncMode: 'async' }] });

  await standby.admin.query('select pg_wal_replay_pause()');
  await write(server.admin);
  await primary.until({
    replicas: [{ flushLagBytes: 0, flushLagMs: 0, replayLagBytes: above(2e6), replayLagMs: above(0) }],
    missingGrants: [],
  });
  await itself.until({
    replicas: [],
    server: { upstream: { connected: true, replayPaused: true, replayLagBytes: above(2e6) } },
  });
  const { missingGrants } = await blind.until({
    replicas: [{ name: 'Reports EU', connected: true, state: 'unknown', replayLagBytes: null }],
  });
  expect((await listReplication(store)).flatMap(({ replicas }) => replicas)).toMatchObject([{ state: 'streaming' }]);
  await server.admin.query(missingGrants[0].sql);
  await blind.until({ missingGrants: [], replicas: [{ state: 'streaming' }] });
  await eventually(async () => {
    const { points } = await readReplicaHistory(store, primary.id, 'reports-eu', '30d');
    expect(points.at(-1).replayLagBytes).toBeGreaterThan(2e6);
  });

  for (const { until } of [primary, blind]) await until({ replicas: [{ watchedAs: [itself.id] }] });

  await expect(dismissReplica(store, primary.id, 'reports-eu')).rejects.toMatchObject(
    refusal(409, 'replica_connected'),
  );
  await standby.stop();
  await primary.until({
    replicas: [
      { id: 'reports-eu', state: 'disconnected', connected: false, replayLagBytes: null, watchedAs: [itself.id] },
    ],
  });
  await server.admin.run(`alter system set synchronous_standby_names = '"Reports EU"'`, 'select pg_reload_conf()');
  onTestFinished(() => server.admin.run('alter system reset synchronous_standby_names', 'select pg_reload_conf()'));
  await dismissReplica(store, primary.id, 'reports-eu');
  const waiting = { code: 'commits_waiting', severity: 'critical' };
  await blind.until({ replicas: [], findings: [waiting] });
  // Another process turns the waiting on, a moment after the reload.
  const commits = [];
  const { findings } = await eventually(async () => {
    commits.push(server.admin.query(`select pg_logical_emit_message(true, 'test', '')`));
    const replication = await readReplication(store, primary.id);
    expect(replication).toMatchObject({
      replicas: [],
      findings: [{ message: expect.stringContaining('waiting now') }],
    });
    return replication;
  });
  expect((await judgeAll(store)).findings).toMatchObject([waiting, { code: 'source_unreachable' }]);
  expect((await listReplication(store)).flatMap((source) => source.findings)).toMatchObject([waiting]);
  await server.admin.run(...findings[0].nextStep.split('\n').slice(2));
  await Promise.all(commits);
  await primary.until({ replicas: [], findings: [] });
  const { points } = await readReplicaHistory(store, primary.id, 'reports-eu', '30d');
  expect(points.filter(({ replayLagBytes }) => replayLagBytes !== null)).toEqual([]);
});

test("pg_recvlogical's slot has metrics and a history, and is dropped only once it is idle", async ({ skip }) => {
  skip(!PG_RECVLOGICAL, 'pg_recvlogical is not installed.');
  const installation = await TestInstallation.open();
  const { store } = installation;
  const ends = await newShop({ from: await newDatabase() });
  const { from } = ends;
  const pipeline = await installation.addPipeline(ends);
  await makeSlot(from, pipeline.slot.name);
  await from.run(ATTACH_SQL.role.replace('CHOOSE_ONE', TEST_PASSWORD), ATTACH_SQL.publication, ATTACH_SQL.slot);
  await write(from);
  const watcher = await watch(installation, await from.newRole('in role pg_monitor'), { sampled: true });
  await watcher.until({
    replicas: [],
    slots: [
      {
        name: 'my_slot',
        connected: false,
        status: 'reserved',
        waitingToSyncBytes: above(2e6),
        walRetentionRemainingBytes: 'unlimited',
      },
    ],
    server: {
      slotsInUse: 2,
      maxSlots: 200,
      sendersInUse: 0,
      retainedBytes: above(2e6),
      retainedBy: pipeline.slot.name,
    },
  });
  await eventually(async () => {
    const { points } = await readSlotHistory(store, watcher.id, 'my_slot', '15m');
    expect(points.at(-1)).toMatchObject({ waitingToSyncBytes: above(2e6), rowsPerSecond: null });
  });
  await watcher.until({ slots: [{ isLagLowerBound: true }] });

  const consumer = consumeSlot(from.url.replace('//postgres:', '//my_consumer:'), 'my_slot', {
    publication: 'my_publication',
  });
  await watcher.until({
    replicas: [],
    slots: [
      {
        connected: true,
        lastCheckInMs: expect.any(Number),
        consumer: { applicationName: 'pg_recvlogical', user: 'my_consumer' },
      },
    ],
    server: { sendersInUse: 1 },
  });
  const drop = (name, sourceId = pipeline.sourceId) => dropForeignSlot(store, sourceId, name);
  await expect(drop('my_slot')).rejects.toMatchObject(refusal(409, 'slot_in_use'));
  await expect(drop(pipeline.slot.name)).rejects.toMatchObject(refusal(409, 'slot_is_ours'));
  await expect(drop(`my_slot'; --`)).rejects.toMatchObject(refusal(404, 'not_found'));
  expect(consumer.exitCode).toBeNull();

  consumer.kill();
  await once(consumer, 'exit');
  await watcher.until({ slots: [{ connected: false }] });
  await expect(drop('my_slot', watcher.id)).rejects.toMatchObject(refusal(422, 'no_replication_right'));
  await drop('my_slot');
  expect((await readReplication(store, pipeline.sourceId)).slots).toEqual([]);
  expect(await from.query('select slot_name from pg_replication_slots')).toEqual([{ slot_name: pipeline.slot.name }]);
});

test("a subscription shows its tables' states and errors, its slot is listed once for the server, and its failure is a finding", async () => {
  const installation = await TestInstallation.open();
  const { from, to } = await newShop({ from: await newDatabase(), to: await newDatabase() });
  await makeSlot(from, 'mirror');
  await to.run(
    'create table orders (id int primary key, total int, note text); create table users (id int primary key, name text)',
    `insert into users values (1, 'in the way')`,
    `create subscription mirror connection '${from.url}' publication p with (create_slot = false)`,
  );
  const role = await to.newRole();
  const subscriber = await watch(installation, role, { sampled: true });
  const publisher = await watch(installation, from, { sampled: true });
  const { subscriptions, replicas } = await subscriber.until({
    subscriptions: [
      {
        name: 'mirror',
        state: 'failing',
        publications: ['p'],
        // Postgres counts errors from version 15 on.
        syncErrorCount: postgresMajor() < 15 ? null : above(0),
        applyErrorCount: postgresMajor() < 15 ? null : 0,
        tables: [
          { name: 'users', state: 'error' },
          { name: 'orders', state: 'live' },
        ],
      },
    ],
  });
  expect(replicas).toEqual([]);
  expect(JSON.stringify(subscriptions)).not.toContain(TEST_PASSWORD);
  const homes = (await listReplication(installation.store)).filter(({ slots }) =>
    slots.some(({ name }) => name === 'mirror'),
  );
  expect(homes.map(({ sourceId }) => sourceId)).toEqual([publisher.id]);

  const failing = { code: 'subscription_copy_failing', message: expect.stringContaining('public.users') };
  await eventually(async () => expect((await judgeAll(installation.store)).findings).toMatchObject([failing]));
  // TRUNCATE could wait for ever: the copy holds the table while its slot, on this same server, waits for the TRUNCATE.
  await to.query('delete from users');
  await subscriber.until({ subscriptions: [{ state: 'running', tableCounts: { live: 2 } }], findings: [] });

  const used = {
    slots: [{ name: 'mirror', subscribers: [{ sourceId: subscriber.id, name: 'mirror', isConfirmed: true }] }],
  };
  await publisher.until(used);

  const standby = await startStandby(server, 'of the subscriber');
  onTestFinished(() => standby.destroy());
  const onStandby = await watch(installation, new TestDatabase(standby.admin.port, to.name));
  await onStandby.until({ subscriptions: [{ state: 'standby', tableCounts: { unknown: 2 } }], findings: [] });

  await to.query(`insert into orders values (500, 1)`);
  await from.query(`insert into orders values (500, 2)`);
  const down = [{ code: 'subscription_down', sourceId: subscriber.id, message: expect.stringContaining('"mirror"') }];
  const { findings } = await subscriber.until({ subscriptions: [{ state: 'down' }], findings: down });
  await eventually(async () => expect((await judgeAll(installation.store)).findings).toMatchObject(down));
  await to.query('alter subscription mirror disable');
  await eventually(async () => expect((await judgeAll(installation.store)).isResolved(findings[0])).toBe(true));
  await subscriber.until({ subscriptions: [{ state: 'disabled', tableCounts: { paused: 2 } }] });

  const { user } = role.settings;
  await server.admin.run(
    `alter role ${user} nologin`,
    `select pg_terminate_backend(pid) from pg_stat_activity where usename = '${user}'`,
  );
  await subscriber.until({
    reachable: false,
    subscriptions: [{ name: 'mirror', state: 'unknown', tableCounts: { unknown: 2 }, lastSeenAt: expect.any(String) }],
  });
  await publisher.until(used);
  await server.admin.run(`alter role ${user} login`);

  if (postgresMajor() < 15) return;
  await to.run('alter subscription mirror set (disable_on_error = true)', 'alter subscription mirror enable');
  const disabled = await subscriber.until({ subscriptions: [{ state: 'disabled_on_error' }], findings: down });
  await to.run('delete from orders where id = 500', disabled.findings[0].nextStep.split('\n\n')[1]);
  await subscriber.until({ subscriptions: [{ state: 'running' }], findings: [] });
});

test.runIf(postgresMajor() >= 16)('a lost slot is blamed on what Postgres says', async () => {
  const installation = await TestInstallation.open();
  const primary = await startPostgresServer({ settings: { max_slot_wal_keep_size: '1MB' }, walSegmentMb: 1 });
  onTestFinished(() => primary.destroy());
  await makeSlot(primary.admin, 'outrun');
  await primary.admin.run(`select pg_logical_emit_message(true, 'test', repeat('x', 4000000))`, 'checkpoint');
  const standby = await startStandby(primary, 'decoder', { wal_level: 'logical' });
  onTestFinished(() => standby.destroy());
  // A standby makes a logical slot only once the primary has logged its running transactions.
  let isMade = false;
  await Promise.all([
    makeSlot(standby.admin, 'vacuumed').then(() => (isMade = true)),
    eventually(async () =>
      expect(await primary.admin.query('select pg_log_standby_snapshot()').then(() => isMade)).toBe(true),
    ),
  ]);
  await primary.admin.run('create table brief (a int)', 'drop table brief', 'vacuum pg_class', 'create table later ()');
  const lostTo = (cause) => ({ slots: [{ status: 'lost', findings: [{ message: expect.stringContaining(cause) }] }] });
  await (await watch(installation, primary.admin)).until(lostTo('removed WAL'));
  await (await watch(installation, standby.admin)).until(lostTo('catalog rows'));
  if (postgresMajor() < 18) return;
  await primary.admin.run(
    `alter system set idle_replication_slot_timeout = '1s'`,
    'select pg_reload_conf()',
    `select pg_drop_replication_slot('outrun')`,
  );
  await makeSlot(primary.admin, 'idle');
  const client = await primary.admin.connect();
  onTestFinished(() => client.end());
  await eventually(async () => {
    await client.query('checkpoint');
    expect(await readSlotsWithPrefix(client, 'idle')).toMatchObject([
      { usable: false, invalidation: expect.stringContaining('idle_replication_slot_timeout') },
    ]);
  });
});

test("supabase/etl's slots are grouped with the table states that the role may read", async () => {
  const installation = await TestInstallation.open();
  const { from } = await newShop({ from: await newDatabase() });
  await from.query(`create schema etl;
    create table etl.replication_state (pipeline_id bigint, table_id oid, state text, metadata jsonb, is_current boolean);
    insert into etl.replication_state values (7, 'orders'::regclass, 'data_sync', null, false), (7, 'orders'::regclass, 'ready', null, true),
      (7, 'users'::regclass, 'errored', '{"reason": "No key", "solution": "Add one", "retry_policy": {"type": "timed_retry", "next_retry": "2030-01-02T03:04:05Z"}}', true)`);
  for (const name of ['supabase_etl_apply_7', 'supabase_etl_table_sync_7_16400']) await makeSlot(from, name);
  const { id, until } = await watch(installation, await from.newRole('replication in role pg_monitor'));
  const slots = { id: '7', applySlot: 'supabase_etl_apply_7', tableSyncSlots: ['supabase_etl_table_sync_7_16400'] };
  const { missingGrants } = await until({
    etlPipelines: [{ ...slots, tables: [] }],
    missingGrants: [{ code: 'etl_state' }],
  });
  await from.query(missingGrants[0].sql);
  const error = { message: 'No key', hint: 'Add one', nextRetryAt: '2030-01-02T03:04:05.000Z' };
  await until({
    etlPipelines: [
      {
        ...slots,
        tables: [
          { name: 'users', state: 'error', error },
          { name: 'orders', state: 'live' },
        ],
      },
    ],
  });
  await expect(dropForeignSlot(installation.store, id, slots.applySlot)).rejects.toMatchObject(
    refusal(409, 'slot_read_only'),
  );

  const sampler = new Sampler(installation.store, id, () => true);
  onTestFinished(() => sampler.stop());
  await eventually(async () =>
    expect(JSON.stringify(await selectLinkedSources(installation.store.db, id))).toContain('"tableCounts"'),
  );
  onTestFinished(() => server.admin.query(`alter database ${from.name} allow_connections true`));
  await server.admin.query(`alter database ${from.name} allow_connections false`);
  await server.admin.query('select pg_terminate_backend(pid) from pg_stat_activity where datname = $1', [from.name]);
  const lastSeen = { id: '7', tableCounts: { error: 1, live: 1 }, tables: [], lastSeenAt: expect.any(String) };
  await until({ reachable: false, etlPipelines: [lastSeen] });
});

test('a physical slot that no standby has used reads Unused', async () => {
  await server.admin.query(`select pg_create_physical_replication_slot('spare')`);
  onTestFinished(() => server.admin.query(`select pg_drop_replication_slot('spare')`));
  const { until } = await watch(await TestInstallation.open(), server.admin);
  await until({ slots: [{ name: 'spare', status: 'unused', connected: false, retainedBytes: 0, findings: [] }] });
});

test('a slot is listed once, also while the sources on its server cannot be read', async () => {
  const installation = await TestInstallation.open();
  const databases = [await newDatabase(), await newDatabase()];
  await makeSlot(databases[0], 'common');
  const sources = await Promise.all(databases.map((database) => watch(installation, database, { sampled: true })));
  await eventually(async () =>
    expect(
      await installation.database.query(`select from tailrace.source_samples where lags_ms ? 'common'`),
    ).toHaveLength(2),
  );
  const allow = (allowed) =>
    server.admin.run(...databases.map(({ name }) => `alter database ${name} allow_connections ${allowed}`));
  onTestFinished(() => allow(true));
  await allow(false);
  await server.admin.query('select pg_terminate_backend(pid) from pg_stat_activity where datname = any ($1)', [
    databases.map(({ name }) => name),
  ]);
  for (const { until } of sources) await until({ reachable: false, slots: [{ name: 'common' }] });
  expect((await listReplication(installation.store)).flatMap(({ slots }) => slots)).toMatchObject([
    { name: 'common', status: 'unknown' },
  ]);
});

test('fifty viewers share one query, and a source that never answers holds up no other', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const healthy = await watch(installation, server.admin);
  const dead = { id: (await installation.addPipeline(await newShop())).sourceId };
  const silent = createServer((socket) => socket.resume().on('error', () => undefined)).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  await changeSource(
    store.db,
    dead.id,
    sealConnection(store, { ...server.admin.settings, port: silent.address().port }),
  );

  // Making the pipeline left its source being read ahead, at the old address.
  closeLiveReadings(store);
  // With the clock stopped and only brief timers running, no reading expires and no attempt to connect times out.
  const after = setTimeout;
  vi.spyOn(globalThis, 'setTimeout').mockImplementation((run, ms, ...rest) =>
    after(run, ms < 1000 ? ms : 1e9, ...rest),
  );
  const queries = vi.spyOn(SourceProbe.prototype, 'run');
  vi.spyOn(performance, 'now').mockReturnValue(1e12);
  onTestFinished(() => void vi.restoreAllMocks());
  await Promise.all(Array.from({ length: 25 }, () => readReplication(store, healthy.id)));
  const lists = await Promise.all(Array.from({ length: 25 }, () => listReplication(store)));
  for (const list of lists) {
    expect(Object.fromEntries(list.map(({ sourceId, reachable }) => [sourceId, reachable]))).toEqual({
      [healthy.id]: true,
      [dead.id]: null,
    });
  }
  const [pipelines, sources, attention] = await Promise.all(
    [listPipelines, listSources, readAttention].map((list) => list(store)),
  );
  expect(pipelines).toMatchObject([{ slot: { status: 'unknown' }, caughtUp: null }]);
  expect(sources.find(({ id }) => id === dead.id)).toMatchObject({ reachable: null });
  expect(attention.findings).toMatchObject([{ code: 'source_unreachable', severity: 'info', sourceId: dead.id }]);
  expect(queries).toHaveBeenCalledTimes(2);
});
