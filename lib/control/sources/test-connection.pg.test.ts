import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { connectionTestSchema } from '@/lib/model/api/requests';
import { connect } from '@/lib/postgres/connection/connection';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { eventually } from '@/lib/testing/eventually';
import { newSourceDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD, TestDatabase } from '@/lib/testing/test-database';
import { TestInstallation } from '@/lib/testing/test-installation';
import { startTlsServer } from '@/lib/testing/tls-server';
import { createPipeline } from '../pipelines/create-pipeline';
import { startPipeline } from '../pipelines/lifecycle';
import { createSource, updateSource } from './manage-sources';
import { testConnection } from './test-connection';

let server;
beforeAll(async () => {
  server = await startTlsServer();
  await server.admin.query(
    ['secure', 'plain', 'trusted', 'cleartext']
      .map((name) => `create role ${name} login password '${TEST_PASSWORD}';`)
      .join(''),
  );
});
afterAll(() => server?.destroy());

const url = (query, { user = 'postgres', host = 'localhost', database = 'postgres' } = {}) =>
  `postgres://${user}:${TEST_PASSWORD}@${host}:${server.port}/${database}?${query}`;

/** How the connection was secured, or else why there was none. */
async function outcome(connectionString, caCertificate?) {
  const request = connectionTestSchema.safeParse({ side: 'destination', connectionString, caCertificate });
  if (!request.success) return request.error.issues[0].message;
  return testConnection(undefined, request.data).then(
    ({ encrypted, verified }) => (verified ? 'verified' : encrypted ? 'encrypted' : 'plain'),
    (error) => error.message,
  );
}

test.each([
  ['disable', {}, /^plain$/],
  ['disable', { user: 'secure' }, /refused the login.*no encryption/],
  ['allow', {}, /^plain$/],
  ['allow', { user: 'secure' }, /^encrypted$/],
  ['prefer', {}, /^encrypted$/],
  ['prefer', { user: 'plain' }, /^plain$/],
  ['require', {}, /^encrypted$/],
  ['require', { user: 'plain' }, /refused the login/],
  ['require', { ca: 'ca', host: '127.0.0.1' }, /^verified$/],
  ['require', { ca: 'otherCa' }, /not signed by an authority/],
  ['require&channel_binding=require', {}, /^encrypted$/],
  ['disable&channel_binding=require', {}, /did not offer the channel binding/],
  ['require&channel_binding=require', { user: 'trusted' }, /did not offer the channel binding/],
  ['require&channel_binding=require', { user: 'cleartext' }, /did not offer the channel binding/],
  ['verify-ca', {}, /needs a CA certificate/],
  ['verify-ca', { ca: 'ca', host: '127.0.0.1' }, /^verified$/],
  ['verify-ca', { ca: 'otherCa' }, /not signed by an authority/],
  ['verify-full', {}, /not signed by an authority/],
  ['verify-full', { ca: 'ca' }, /^verified$/],
  ['verify-full', { ca: 'ca', host: '127.0.0.1' }, /for another host name/],
  ['verify-full&sslrootcert=ca.pem', {}, /Paste its text/],
  ['verify-full&sslrootcert=ca.pem', { ca: 'ca' }, /^verified$/],
])('sslmode=%s with %j', async (mode, { ca, ...place }, expected) => {
  expect(await outcome(url(`sslmode=${mode}`, place), server[ca])).toMatch(expected);
});

test('a certificate is taken as people paste it, and anything else is named', async () => {
  const { ca, otherCa } = server;
  const pasted = (text) => outcome(url('sslmode=verify-full'), text);
  for (const text of [
    `$ cat ca.pem\r\n${ca.replaceAll('\n', '\r\n')}$ `,
    ca.replaceAll('\n', ' '),
    JSON.stringify({ ca }),
    ca.replace(/^/gm, '>   '),
    `${otherCa}# the next one\n${ca}`,
  ]) {
    expect(await pasted(text)).toBe('verified');
  }
  expect(await pasted('/etc/ssl/ca.pem')).toMatch(/not a certificate/);
  expect(await pasted(ca.slice(0, 200))).toMatch(/cut short/);
  expect(await pasted(ca.split('\n').toSpliced(2, 1).join('\n'))).toMatch(/damaged/);
  expect(await pasted(`${ca}-----BEGIN PRIVATE KEY-----`)).toMatch(/private key/);
});

test('names the cause of a failure', async () => {
  const withoutTls = await newSourceDatabase();
  expect(await outcome(`${withoutTls.url}?sslmode=require`)).toMatch(/does not offer TLS/);
  expect(await outcome(url('').replace(TEST_PASSWORD, 'wrong'))).toMatch(/refused the password/);
  expect(await outcome(url('').replace(`:${TEST_PASSWORD}`, ''))).toMatch(/needs a password/);
  expect(await outcome(url('', { database: 'absent' }))).toMatch(/no such database/);
  expect(await outcome(url('').replace(`:${server.port}`, `:${await freePort()}`))).toMatch(/refused the connection/);
  const source = await testConnection(undefined, { side: 'source', connectionString: url('', { user: 'secure' }) });
  expect(source.checks).toMatchObject([{ code: 'replication_denied' }]);
});

test.each([
  ['says nothing', (socket) => socket.resume(), 50, /did not answer in time/],
  ['is no Postgres', (socket) => socket.resume().end('HTTP/1.1 400 Bad Request'), 60_000, /did not answer as Postgres/],
])('names a server that %s', async (_, answer, connectTimeoutMs, cause) => {
  const stranger = createServer((socket) => answer(socket.on('error', () => undefined))).listen(0, '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await once(stranger, 'listening');
  const settings = { ...server.admin.settings, port: stranger.address().port, sslMode: 'prefer' };
  const error = await connect(settings, { applicationName: 'test', connectTimeoutMs }).catch((thrown) => thrown);
  expect(diagnose(error, 'source').message).toMatch(cause);
});

test('a stored certificate is kept, replaced and removed', async () => {
  const { store } = await TestInstallation.open();
  const connectionString = url('sslmode=require');
  const { id } = await createSource(store, { name: 'a', connectionString, caCertificate: server.ca });
  expect(await updateSource(store, id, { connectionString: url('sslmode=verify-full') })).toMatchObject({
    hasCaCertificate: true,
  });
  await expect(updateSource(store, id, { caCertificate: server.otherCa })).rejects.toThrow('not signed');
  await updateSource(store, id, { caCertificate: server.otherCa + server.ca });
  expect(await updateSource(store, id, { connectionString, caCertificate: '' })).not.toHaveProperty('hasCaCertificate');
});

/** The first SQL under a heading of the guide. */
function documentedSql(heading) {
  const guide = readFileSync(new URL('../../../docs/connecting.md', import.meta.url), 'utf8');
  return /```sql\n(.*?)```/s.exec(guide.slice(guide.indexOf(`# ${heading}\n`)))[1].replaceAll('…', TEST_PASSWORD);
}

test('a pipeline runs on the documented grants, with TLS verified at both ends', async () => {
  await server.admin.run('create database shop', 'create database warehouse');
  const [from, to] = ['shop', 'warehouse'].map((name) => new TestDatabase(server.port, name));
  await from.query(`
    revoke all on database shop from public; revoke all on schema public from public;
    create table orders (id int primary key, total int); insert into orders values (1, 1);
    create table customers (id int primary key, name text, card_number text); insert into customers values (1, 'a', 'b')`);
  await to.query('revoke all on database warehouse from public; revoke all on schema public from public');
  await from.query(documentedSql('To run a pipeline') + documentedSql('The publication'));
  await to.query(documentedSql('At a Postgres destination'));

  const installation = await TestInstallation.open();
  const { store } = installation;
  const end = (user, database) => ({
    connectionString: url('sslmode=verify-full', { user, database }),
    caCertificate: server.ca,
  });
  const { id: sourceId } = await createSource(store, { name: 'shop', ...end('tailrace', 'shop') });
  const destination = { type: 'postgres', ...end('tailrace_writer', 'warehouse') };
  const { id } = await createPipeline(store, { name: 'p', sourceId, publication: 'shop', destination });
  await installation.startRunner();
  await startPipeline(store, id);
  await installation.untilLive(id);
  await from.query(`update customers set name = 'changed'`);
  await eventually(async () => expect(await to.query('table customers')).toEqual([{ id: 1, name: 'changed' }]));
  expect(await from.value('select bool_and(ssl) from pg_stat_replication join pg_stat_ssl using (pid)')).toBe(true);
});

test('a missing CONNECT, and then a missing right to replicate, are each cured by the SQL that is given', async () => {
  const { store } = await TestInstallation.open();
  await server.admin.run(
    'create database "Closed Shop"',
    'revoke connect on database "Closed Shop" from public',
    `create role "Night ""Reader""" login password '${TEST_PASSWORD}'`,
  );
  const connectionString = url('', { user: encodeURIComponent('Night "Reader"'), database: 'Closed%20Shop' });
  const { body } = await createSource(store, { name: 'Closed', connectionString }).catch((error) => error);
  expect(body).toMatchObject({ code: 'source_permission_denied', hint: expect.stringContaining(body.checks[0].sql) });
  await expect(testConnection(store, { side: 'destination', connectionString })).rejects.toMatchObject({
    body: { checks: [{ sql: body.checks[0].sql }] },
  });
  await server.admin.query(body.checks[0].sql);

  const { id } = await createSource(store, { name: 'Closed', connectionString });
  const asStored = () => testConnection(store, connectionTestSchema.parse({ side: 'source', sourceId: id }));
  const { checks } = await asStored();
  expect(checks[0]).toMatchObject({ code: 'replication_denied' });
  await server.admin.query(checks[0].sql);
  expect((await asStored()).checks.map(({ code }) => code)).not.toContain('replication_denied');
});
