import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { findPgDump } from '@/lib/host/postgres/find-pg-dump';
import { startTlsServer } from '@/lib/testing/tls-server';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { dumpSchema } from './run-pg-dump';

let server, db, serverVersion;
const dump = async (settings, options = {}) =>
  (await dumpSchema(settings, { serverVersion, applicationName: 'test', ...options })).toString('latin1');
const refusal = (dumping) => dumping.then(expect.unreachable, (error) => error.details);

beforeAll(async () => {
  server = await startTlsServer();
  db = await server.newDatabase();
  serverVersion = Number(await db.value('show server_version_num'));
  await db.run(
    `create table orders (id int primary key, tag bytea default '\\x01', since timestamptz default '2020-01-01Z')`,
    'create schema _tailrace create table bookkeeping (id int)',
    'create publication everything for all tables',
    `alter database ${db.name} set bytea_output = escape`,
    `alter database ${db.name} set timezone = 'Asia/Tokyo'`,
  );
});
afterAll(() => server.destroy());
afterEach(() => vi.unstubAllEnvs());

test("dumps the schema as of a snapshot, whatever the environment and the database's settings say", async () => {
  vi.stubEnv('PGSERVICE', 'missing');
  vi.stubEnv('PGTARGETSESSIONATTRS', 'standby');
  const holder = await db.connect();
  await holder.query('begin isolation level repeatable read');
  const { rows } = await holder.query('select pg_export_snapshot() as snapshot');
  await db.run('create view later as select 1');
  const archive = await dump({ ...db.settings, port: await freePort(), otherHosts: [db.settings] }, rows[0]);
  await holder.end();
  expect(archive).toMatch(/^PGDMP/);
  expect(archive).toContain(`'\\x01'::bytea`);
  expect(archive).toContain('2020-01-01 00:00:00+00');
  expect(archive).not.toMatch(/later|bookkeeping|everything/);
});

test('checks certificates when Tailrace does, and only then', async () => {
  const { settings } = await db.newRole('superuser');
  const verified = { ...settings, host: 'localhost', sslMode: 'verify-full', requiresChannelBinding: true };
  expect(await dump({ ...verified, caCertificate: server.ca })).toContain('orders');
  expect(await dump({ ...settings, sslMode: 'prefer', caCertificate: server.otherCa })).toContain('orders');
  expect(await refusal(dump({ ...verified, caCertificate: server.otherCa }))).toMatchObject({
    code: 'source_certificate',
  });
});

test('names a table that the role cannot read, with SQL that cures it', async () => {
  const settings = { ...(await db.newRole()).settings, sslMode: 'require' };
  const { summary, sql } = await refusal(dump(settings));
  expect(summary).toContain('cannot read public.orders');
  await db.run(sql);
  expect(await dump(settings)).toContain('orders');
});

test('names a table that is locked', async () => {
  const holder = await db.connect();
  await holder.query('begin; lock table orders');
  const { summary } = await refusal(dump(db.settings, { lockWaitMs: 50 })).finally(() => holder.end());
  expect(summary).toContain('has locked public.orders');
});

test("passes on any other error of pg_dump's, without the password", async () => {
  const failure = await refusal(dump(db.settings, { snapshot: 'nonsense' }));
  expect(failure).toMatchObject({ code: 'pg_dump_failed', detail: expect.stringContaining('nonsense') });
  expect(JSON.stringify(failure)).not.toContain(TEST_PASSWORD);
});

test('says when pg_dump is too old or missing', async () => {
  expect(await refusal(findPgDump(99))).toMatchObject({
    summary: expect.stringMatching(/^pg_dump \d+ is too old to read Postgres 99/),
    hint: expect.stringContaining('postgresql-client-99'),
  });
  vi.stubEnv('TAILRACE_PG_DUMP', ' "/nowhere/pg_dump" ');
  expect(await refusal(findPgDump(15))).toMatchObject({ code: 'pg_dump_missing' });
});
