import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Sampler } from '@/lib/runner/sampler';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { startStandby } from '@/lib/testing/standby-server';
import { TestDatabase } from '@/lib/testing/test-database';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { runPreflight } from '../pipelines/preflight/run-preflight';
import { createSource } from '../sources/manage-sources';
import { testConnection } from '../sources/test-connection';
import { judgeAll } from './judge-all';
import { readSlotHistory } from './read-history';
import { readReplication } from './read-replication';

let server;
beforeAll(async () => {
  server = await startPostgresServer();
});
afterAll(() => server.destroy());

/** The three ways in which a service withholds a function: no right to it, no such function, and an error from it. */
const WITHHELD = `
  revoke execute on function pg_stat_get_wal(), pg_stat_get_replication_slot(text), pg_is_wal_replay_paused() from public;
  alter view pg_stat_wal_receiver rename to hidden_receiver;
  alter function pg_last_xact_replay_timestamp() rename to hidden_timestamp;
  alter function pg_last_wal_receive_lsn() rename to hidden_lsn;
  create function pg_catalog.pg_last_wal_receive_lsn() returns pg_lsn language plpgsql as
    $$ begin raise feature_not_supported using message = 'This function is not supported here'; end $$`;

async function managedShop(withheld) {
  const database = await server.newDatabase();
  const { to } = await newShop({ from: database });
  const from = await database.newRole('replication in role pg_monitor');
  await database.run(`grant select on orders, users to ${from.settings.user}`, withheld);
  return { database, from, to };
}

test('without the statistics and standby functions, a pipeline runs and a standby is watched', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { from, to } = await managedShop(WITHHELD);
  const standby = await startStandby(server, 'reader', { max_replication_slots: '200' });
  onTestFinished(() => standby.destroy());
  await installation.startRunner();
  const { id } = await installation.addLivePipeline({ from, to });
  await installation.until(id, { slot: { status: 'reserved', lagMs: expect.any(Number) }, findings: [] });

  const { url } = new TestDatabase(standby.admin.port, from.name, from.settings.user);
  const reader = await createSource(store, { name: 'reader', connectionString: url });
  const { server: figures } = await readReplication(store, reader.id);
  expect(figures.currentLsn).toMatch(/\//);
  expect(Object.values(figures.upstream)).toEqual([null, null, null, null, null]);
});

test('without the current position, a source is watched with its lags unknown, and a pipeline is refused', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { database, from, to } = await managedShop('revoke execute on function pg_current_wal_lsn() from public');
  await database.query(`select pg_create_logical_replication_slot('theirs', 'pgoutput')`);
  expect(await testConnection(store, { side: 'source', connectionString: from.url })).toMatchObject({ checks: [] });
  const request = await installation.request({ from, to });
  const { sourceId } = request;
  const sampler = new Sampler(store, sourceId, () => true);
  onTestFinished(() => sampler.stop());
  await eventually(async () =>
    expect(await installation.database.query('select from tailrace.source_samples')).toHaveLength(1),
  );

  const { reachable, server: figures, slots } = await readReplication(store, sourceId);
  expect({ reachable, ...figures }).toMatchObject({ reachable: true, currentLsn: null, retainedBytes: null });
  const unknown = { waitingToSyncBytes: null, lagMs: null, retainedBytes: null };
  expect(slots.find(({ name }) => name === 'theirs')).toMatchObject({ status: 'reserved', ...unknown });
  const { points } = await readSlotHistory(store, sourceId, 'theirs', '30d');
  expect(points.at(-1)).toMatchObject({ ...unknown, sourceWalBytesPerSecond: null });
  expect((await judgeAll(store)).findings).toEqual([]);
  expect((await runPreflight(store, request)).checks).toContainEqual(
    expect.objectContaining({ severity: 'blocking', message: expect.stringContaining('pg_current_wal_lsn') }),
  );
});

test('without logical WAL or the current position, preflight names wal_level and nothing else', async () => {
  const installation = await TestInstallation.open();
  const plain = await startPostgresServer({ settings: { wal_level: 'replica' } });
  onTestFinished(() => plain.destroy());
  const { from: database, to } = await newShop({ from: await plain.newDatabase() });
  const from = await database.newRole('replication in role pg_read_all_data');
  await database.run(WITHHELD, 'revoke execute on function pg_current_wal_lsn() from public');
  const { checks, retention } = await runPreflight(installation.store, await installation.request({ from, to }));
  expect(checks).toMatchObject([{ severity: 'blocking', message: expect.stringContaining('wal_level') }]);
  expect(retention).toBeNull();
});
