import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { TEST_PASSWORD, TestDatabase } from '@/lib/testing/test-database';
import { freePort } from '../free-port';
import { LocalServer } from './local-server';
import { readPidFile } from './pid-file';

const dir = join(scratchDir(), 'a server');
const options = { dir, superuser: 'postgres', password: TEST_PASSWORD, settings: {}, disposable: true };
const server = new LocalServer(options);
const port = await freePort();
const database = new TestDatabase(port);

beforeAll(async () => {
  mkdirSync(join(dir, 'initializing'), { recursive: true });
  writeFileSync(join(dir, 'initializing', 'PG_VERSION'), 'left by an interrupted initdb');
  await server.start(port);
  await database.query('create table kept as select 42 as answer');
});
afterAll(() => server.destroy());

test('refuses a client without the password', async () => {
  const stranger = new pg.Client({ ...database.settings, password: 'a guess' });
  await expect(stranger.connect()).rejects.toMatchObject({ code: '28P01' });
});

test('starts after kill -9, even if its process ID now belongs to a living process', async () => {
  process.kill(readPidFile(server.dataDir)!.pid, 'SIGKILL');
  await eventually(() => expect(server.running).toBe(false));
  await server.stop();
  const pidFile = join(server.dataDir, 'postmaster.pid');
  writeFileSync(pidFile, readFileSync(pidFile, 'utf8').replace(/^\d+/, String(process.pid)));
  await server.start(port);
  expect(await database.value('select answer from kept')).toBe(42);
});

test('takes over from a server that an earlier process left running', async () => {
  const successor = new LocalServer(options);
  const newPort = await freePort();
  await successor.start(newPort);
  expect(server.running).toBe(false);
  expect(await new TestDatabase(newPort).value('select answer from kept')).toBe(42);
  await successor.stop();
});

test('says why it did not start', async () => {
  const misconfigured = new LocalServer({ ...options, settings: { max_wal_senders: 5, wal_level: 'minimal' } });
  await expect(misconfigured.start(port)).rejects.toThrow(/did not start: WAL streaming .* requires/);
});

test('names the version that its files need', async () => {
  writeFileSync(join(server.dataDir, 'PG_VERSION'), '9\n');
  await expect(server.start(port)).rejects.toThrow('made by Postgres 9, which is no longer installed');
});
