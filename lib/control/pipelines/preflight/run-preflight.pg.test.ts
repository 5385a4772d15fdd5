import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { unpackBundledPostgres } from '@/lib/host/postgres/bundled';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, ORDERS, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { listPipelines } from '../read-pipelines';
import { runPreflight } from './run-preflight';
import { checkServerKind } from './server-checks';

async function setUp(database?) {
  const installation = await TestInstallation.open(database);
  const checks = async (ends, more?) =>
    (await runPreflight(installation.store, await installation.request(ends, more))).checks;
  const codes = (severity) => async (ends, more?) =>
    (await checks(ends, more)).filter((one) => one.severity === severity).map(({ code }) => code);
  return { installation, checks, blocking: codes('blocking'), warnings: codes('warning') };
}

const prefixed = ({ url }, schemaPrefix) => ({
  destination: { type: 'postgres', connectionString: url, schemaPrefix },
});

test('a sound pipeline passes with its size, and nothing is made at either end', async () => {
  const { installation } = await setUp();
  const shop = await newShop();
  const request = await installation.request(shop, { settings: { initialSync: { mode: 'only', tables: [ORDERS] } } });
  expect(await runPreflight(installation.store, request)).toMatchObject({
    checks: [{ code: 'retention_unlimited', severity: 'warning' }],
    tableCount: 2,
    retention: {
      currentBytes: 'unlimited',
      largestTableBytes: await shop.from.value(`select pg_table_size('orders')::int`),
    },
    copyBytes: await shop.from.value(`select pg_table_size('orders')::int`),
  });
  expect(await slotsOf(shop.from)).toEqual([]);
  expect(await shop.to.value(`select to_regnamespace('_tailrace')`)).toBeNull();
});

test("reports all of a server's faults at once, with the destination's", async () => {
  const { blocking, warnings } = await setUp();
  const settings = {
    wal_level: 'replica',
    max_replication_slots: 1,
    max_wal_senders: 0,
    synchronous_standby_names: 'ANY 1 (east, *)',
    synchronous_commit: 'local',
    max_slot_wal_keep_size: '64MB',
  };
  const server = await startPostgresServer({ settings });
  onTestFinished(server.destroy);
  const ends = {
    from: await server.newDatabase(`encoding 'SQL_ASCII' locale 'C'`),
    to: { url: `${server.admin.url}_absent` },
  };
  expect(await blocking(ends)).toEqual([
    'wal_level',
    'synchronous_standby_names',
    'no_free_slots',
    'no_free_senders',
    'publication_missing',
    'destination_database_missing',
  ]);
  expect(await warnings(ends)).toEqual(['retention_small', 'sql_ascii']);
});

test('the SQL that it gives cures missing rights and row-level security', async () => {
  const { checks, blocking } = await setUp();
  const admin = await newShop();
  await admin.from.query(`
    alter table orders enable row level security;
    create schema "Odd Schema"; create table "Odd Schema"."it's" (id int primary key); alter publication p add table "Odd Schema"."it's"`);
  const modest = { from: await admin.from.newRole(), to: await admin.to.newRole() };
  const found = (await checks(modest)).filter(({ severity }) => severity === 'blocking');
  expect([...new Set(found.map(({ code }) => code))]).toEqual([
    'replication_denied',
    'select_denied',
    'row_level_security',
    'destination_not_writable',
  ]);
  for (const { code, sql } of found) await (code.startsWith('destination') ? admin.to : admin.from).query(sql);
  expect(await blocking(modest)).toEqual([]);
});

test('tells of a publication that is misspelt, empty or partial, and of what will be left out', async () => {
  const { checks, blocking, warnings } = await setUp();
  const shop = await newShop();
  await shop.from.query(`
    create publication nothing;
    create table keyless (a int, twice int generated always as (a * 2) stored);
    create publication partial for table keyless with (publish = 'insert, update')`);
  expect((await checks(shop, { publication: 'Partial' }))[0]).toMatchObject({
    code: 'publication_missing',
    fix: expect.stringContaining('exactly as partial'),
  });
  expect(await blocking(shop, { publication: 'nothing' })).toEqual(['publication_empty']);
  const settings = { tableSyncWorkers: 1, initialSync: { mode: 'except', tables: [ORDERS] } };
  expect(await warnings(shop, { publication: 'partial', settings })).toEqual([
    'retention_unlimited',
    'operations_omitted',
    'generated_columns',
    'no_replica_identity',
    'initial_sync_unknown_tables',
  ]);
});

test('refuses the source itself by any name, unless a prefix keeps the tables apart and unpublished', async () => {
  const { blocking } = await setUp();
  const { from } = await newShop();
  const itself = { from, to: { url: from.url.replace('127.0.0.1', 'localhost') } };
  expect(await blocking(itself, { replaceExistingTables: true })).toEqual(['same_database']);
  expect(await blocking(itself, prefixed(from, 'copy_'))).toEqual([]);
  await from.query('create publication everything for all tables');
  expect(await blocking(itself, { ...prefixed(from, 'copy_'), publication: 'everything' })).toEqual([
    'publishes_own_tables',
  ]);
  await from.query(
    'create schema copy_public; create table copy_public.orders (id int primary key); alter publication p add table copy_public.orders',
  );
  expect(await blocking(itself, { ...prefixed(from, 'copy_'), replaceExistingTables: true })).toEqual([
    'same_database',
  ]);
});

test('keeps clear of the state store', async () => {
  const { installation, blocking } = await setUp(await newSourceDatabase());
  const { database } = installation;
  await database.query('create publication p for all tables');
  expect(await blocking({ from: database, to: await newDestinationDatabase() })).toEqual(['publishes_own_tables']);
  const from = await newSourceDatabase();
  await from.query(
    'create schema race; create table race.tokens (id int primary key); create publication p for all tables',
  );
  expect(
    await blocking({ from, to: database }, { ...prefixed(database, 'tail'), replaceExistingTables: true }),
  ).toEqual(['destination_is_state_store']);
});

test('a table that is there already needs consent, and one that another pipeline feeds is never given', async () => {
  const { installation, checks, blocking } = await setUp();
  const shop = await newShop();
  await shop.to.query('create table orders (id int primary key, total int, note text)');
  const refusal = await installation.addPipeline(shop).catch((error) => error);
  expect(refusal).toMatchObject({
    status: 422,
    body: { code: 'destination_tables_exist', message: expect.stringContaining('public.orders') },
  });
  expect(JSON.stringify(refusal.body)).not.toContain(TEST_PASSWORD);
  expect(await listPipelines(installation.store)).toEqual([]);

  const first = await installation.addPipeline(shop, { name: 'First', replaceExistingTables: true });
  expect(await blocking(shop, { pipelineId: first.id })).toEqual([]);
  expect((await checks(shop, { replaceExistingTables: true }))[0]).toMatchObject({
    code: 'destination_tables_taken',
    message: expect.stringContaining('"First"'),
  });
  expect(await blocking(shop, prefixed(shop.to, 'second_'))).toEqual([]);
  await expect(installation.addPipeline(shop, { name: 'FIRST' })).rejects.toMatchObject({ status: 409 });
});

test('asks for no more than the published columns, and for one grant where a schema has many tables', async () => {
  const { checks, blocking } = await setUp();
  const admin = await newShop();
  const many = Array.from({ length: 25 }, (_, index) => `wide.t${index}`);
  await admin.from.query(`
    create schema wide; ${many.map((name) => `create table ${name} (id int primary key);`).join('')}
    create publication few for table orders (id) where (total > 0), ${many.join()} with (publish = 'insert')`);
  const ends = { ...admin, from: await admin.from.newRole('replication') };
  const role = `"${ends.from.settings.user}"`;
  const [{ sql }] = await checks(ends, { publication: 'few' });
  expect(sql.split('\n')).toEqual([
    `grant select ("id", "total") on "public"."orders" to ${role};`,
    `grant usage on schema "wide" to ${role};`,
    `grant select on all tables in schema "wide" to ${role};`,
  ]);
  await admin.from.query(sql);
  expect(await blocking(ends, { publication: 'few' })).toEqual([]);
});

test('tells of tables that cannot be replicated, and of a destination that cannot take them', async () => {
  const { blocking, warnings } = await setUp();
  const shop = await newShop();
  await shop.from.query('create publication cut for table orders (total), users where (name is not null)');
  expect(await warnings(shop, { publication: 'cut' })).toEqual([
    'retention_unlimited',
    'table_not_replicable',
    'column_list_omits_identity',
    'row_filter_outside_identity',
  ]);
  await shop.to.query('create view orders as select 1');
  expect(await blocking(shop, { replaceExistingTables: true })).toEqual(['destination_table_not_replaceable']);
  await shop.from.query(`create schema ${'s'.repeat(60)}; alter table users set schema ${'s'.repeat(60)}`);
  expect(await blocking(shop, prefixed(shop.to, 'longer_'))).toEqual(['destination_schema_name']);
  expect(
    await blocking({ ...shop, to: { url: shop.to.url.replace(`:${shop.to.port}`, `:${await freePort()}`) } }),
  ).toEqual(['destination_unreachable']);
});

test('on Postgres 18: few slots, an idle timeout, a generated column under FULL, and a standby', async (context) => {
  const binDir = unpackBundledPostgres(scratchDir(), () => true);
  context.skip(!binDir, 'There is no build of Postgres 18 for this platform.');
  const { checks, blocking, warnings } = await setUp();
  const settings = { max_replication_slots: 3, max_wal_senders: 3, idle_replication_slot_timeout: '1h' };
  const server = await startPostgresServer({ settings, binDir });
  onTestFinished(server.destroy);
  const shop = await newShop({ from: await server.newDatabase() });
  const found = await checks(shop);
  expect(found.map(({ code }) => code)).toEqual([
    'retention_unlimited',
    'few_slots',
    'few_senders',
    'idle_slot_timeout',
  ]);
  await shop.from.run(...found.flatMap(({ sql }) => sql.split('\n')));
  await server.stop();
  await server.start();
  expect(await checks(shop)).toEqual([]);

  await shop.from.query('alter table users add twice int generated always as (id * 2) stored, replica identity full');
  await expect(shop.from.query('update users set name = name')).rejects.toThrow('cannot update');
  expect(await warnings(shop)).toEqual(['generated_columns', 'generated_column_in_identity']);

  await server.stop();
  writeFileSync(join(server.dataDir, 'standby.signal'), '');
  await server.start();
  expect(await blocking(shop)).toEqual(['source_is_standby']);
});

test('refuses a server older than Postgres 14', () => {
  const facts = { serverVersion: '13.22', walLevel: 'logical', encoding: 'UTF8', isStandby: false };
  expect(checkServerKind({ ...facts, versionNumber: 130_022 })).toMatchObject([
    { code: 'postgres_too_old', severity: 'blocking', message: expect.stringContaining('13.22') },
  ]);
  expect(checkServerKind({ ...facts, versionNumber: 140_000 })).toEqual([]);
});
