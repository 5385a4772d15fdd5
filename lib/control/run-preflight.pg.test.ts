import { expect, onTestFinished, test } from 'vitest';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, ORDERS, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { listPipelines } from './list-pipelines';
import { runPreflight } from './run-preflight';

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
  expect(await warnings(ends)).toEqual(['sql_ascii', 'retention_small']);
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
