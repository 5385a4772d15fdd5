import { join } from 'node:path';
import { NextRequest } from 'next/server';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { appStore } from '@/lib/control/app-store';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { provideConfig } from '@/lib/host/config';
import { insertToken } from '@/lib/store/access/tokens';
import { openStore } from '@/lib/store/store';
import { TESTER } from '@/lib/testing/actors';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { STORE_OPTIONS } from '@/lib/testing/test-installation';

const ORIGIN = 'http://127.0.0.1:3000';
const V1 = join(import.meta.dirname, 'v1');
const tokens = {};
let database;

beforeAll(async () => {
  database = await newDestinationDatabase();
  const options = { ...STORE_OPTIONS, databaseUrl: database.url };
  await (await openStore(options)).close();
  provideConfig({ ...options, dataDir: '', publicUrl: ORIGIN });
  for (const role of ['viewer', 'operator', 'admin'])
    tokens[role] = (await insertToken(appStore().db, { name: role, role }, TESTER)).token;
});

afterAll(async () => {
  closeLiveReadings(appStore());
  await appStore().close();
});

const as = (role) => ({ authorization: `Bearer ${tokens[role] ?? role}` });

async function call(method, path, { headers = {}, body = undefined, search = '' } = {}) {
  const handler = (await import(join(V1, path, 'route.ts')))[method];
  const request = new NextRequest(`${ORIGIN}/${search}`, {
    method,
    body,
    headers: { host: '127.0.0.1:3000', ...headers },
  });
  const response = await handler(request, {
    params: Promise.resolve({ id: 'absent', shareId: 'absent', trouble: 'absent' }),
  });
  const text = await response.text();
  return {
    status: response.status,
    headers: response.headers,
    text,
    error: text.startsWith('{"error') ? JSON.parse(text).error : undefined,
  };
}

const postSource = (body, headers = as('admin')) =>
  call('POST', 'sources', { headers, body: typeof body === 'string' ? body : JSON.stringify(body) });

test('past the limit on wrong tokens, valid ones still get in, and a repeated one is not counted again', async () => {
  const status = async (token) => (await call('GET', 'sample', { headers: as(token) })).status;
  const signIn = (token) => call('POST', 'session', { body: JSON.stringify({ token }) });
  for (let repeat = 0; repeat < 25; repeat++) expect(await status('wrong')).toBe(401);
  for (let guess = 1; guess < 20; guess++) expect((await signIn(`guess ${guess}`)).status).toBe(401);
  const refused = await signIn('one more');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '60']);
  expect([await status('and another'), await status('wrong'), await status('viewer')]).toEqual([429, 401, 200]);
  expect((await signIn(tokens.viewer)).status).toBe(200);
});

test('a browser signs in by link, may not be used from another origin, and signs out for good', async () => {
  const login = (search) => call('GET', '../../login', { search });
  expect((await login('?token=wrong&next=/logs/replication')).headers.get('location')).toBe(
    '/sign-in?next=%2Flogs%2Freplication&link=refused',
  );
  const { headers } = await login(`?token=${tokens.admin}%20&next=//example.com`);
  expect(headers.get('location')).toBe('/database/replication');
  expect(headers.get('set-cookie')).toMatch(/HttpOnly; SameSite=lax/);
  expect(headers.get('set-cookie')).not.toContain(tokens.admin);

  const cookie = headers.get('set-cookie').split(';')[0];
  const write = async (more) => (await call('DELETE', 'leftovers/[id]', { headers: { cookie, ...more } })).status;
  expect(await write({ origin: ORIGIN, 'sec-fetch-site': 'same-origin' })).toBe(204);
  expect(await write({ origin: 'http://127.0.0.1:4000', 'sec-fetch-site': 'same-site' })).toBe(403);
  expect(await write({ origin: 'http://example.com' })).toBe(403);
  expect(await write({ origin: 'null' })).toBe(403);
  await call('DELETE', 'session', { headers: { cookie } });
  expect(await write({})).toBe(401);
});

test.each([
  [{ connectionString: 'postgres://a@b/c' }, 'name', /required/],
  [{ name: 'a' }, 'connectionString', /either/],
  [{ name: 'a', connectionString: `postgres://a:${TEST_PASSWORD}#@b/c` }, 'connectionString', /%23/],
  [{ name: 'a', connection: { host: 'b c', database: 'c', user: 'd' } }, 'connection.host', /no spaces/],
  [{ name: 'a', connectionstring: 'postgres://a@b/c' }, 'connectionstring', /no such field/],
  [{ name: 'a\0' }, 'name', /not valid text/],
  [`{"connectionString": ${TEST_PASSWORD}`, undefined, /not valid JSON/],
  ['['.repeat(200_000) + ']'.repeat(200_000), undefined, /not valid JSON/],
])('malformed body %# names its field, and quotes no password', async (body, field, message) => {
  const { status, error, text } = await postSource(body);
  expect([status, error.field]).toEqual([400, field]);
  expect(error.message).toMatch(message);
  expect(text).not.toContain(TEST_PASSWORD);
});

test('refuses a body over 1 MB, and a malformed query', async () => {
  expect((await postSource({ name: 'x'.repeat(1024 ** 2) })).status).toBe(413);
  const logs = (search) => call('GET', 'logs', { headers: as('viewer'), search });
  expect((await logs('?level=ERROR,%20warning&range=&search=')).status).toBe(200);
  expect((await logs('?cursor=999999999999999-1')).status).toBe(200);
  expect((await logs('?range=2h')).error.field).toBe('range');
  expect((await logs('?search=%00')).error.field).toBe('search');
});

test('a source comes back without its password, and its name is then taken', async () => {
  const created = await postSource({ name: ' Shop ', connectionString: ` psql "${database.url}"` });
  expect([created.status, JSON.parse(created.text).name]).toEqual([201, 'Shop']);
  expect(created.text).not.toContain(TEST_PASSWORD);
  expect((await postSource({ name: 'shop', connectionString: database.url })).error).toMatchObject({
    code: 'name_taken',
  });
});

test('says so when the state store is gone', async () => {
  expect((await call('GET', '../health')).status).toBe(200);
  await database.drop();
  expect((await call('GET', '../health')).status).toBe(503);
  expect(await call('GET', 'pipelines', { headers: as('admin') })).toMatchObject({
    status: 503,
    error: { code: 'store_unavailable' },
  });
});
