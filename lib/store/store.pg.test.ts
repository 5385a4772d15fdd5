import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '@/lib/model/pipelines/settings';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { findSessionHolder, insertSession } from './access/sessions';
import { ensureFirstToken, findTokenHolder } from './access/tokens';
import { changePipeline, findPipeline } from './pipelines/pipelines';
import { claimPipeline } from './pipelines/work';
import { runReadOnlyQuery } from './read-only-query';
import { openStore } from './store';

test('processes that start together on an empty database all succeed', async () => {
  const database = await newDestinationDatabase();
  const stores = await Promise.all([1, 2, 3].map(() => openStore({ ...STORE_OPTIONS, databaseUrl: database.url })));
  await Promise.all(stores.map((store) => store.close()));
  expect(await database.value('select count(*) = count(distinct hash) from tailrace.migrations')).toBe(true);
});

test('a wrong key, a newer store and an unreachable one each stop startup with their own message', async () => {
  const { database } = await TestInstallation.open();
  const open = (more) => openStore({ ...STORE_OPTIONS, databaseUrl: database.url, ...more });
  await expect(open({ secretKey: 'another key' })).rejects.toThrow(/Wrong encryption key/);
  await expect(open({ databaseUrl: `${database.url}_absent` })).rejects.toThrow(
    /cannot be reached: database .* does not exist/,
  );
  await database.query(`insert into tailrace.migrations (hash, created_at) values ('later', 9e15)`);
  await expect(open()).rejects.toThrow(/newer release/);
});

test("works as an ordinary role, and keeps the view from others who get public's tables by default", async () => {
  const admin = await newDestinationDatabase();
  const [owner, stranger] = [await admin.newRole(), await admin.newRole()];
  await admin.query(`alter database ${admin.name} owner to ${owner.settings.user}`);
  await owner.query(`alter default privileges in schema public grant select on tables to ${stranger.settings.user}`);
  await TestInstallation.open(owner);
  expect(await owner.query('select from cdc_ingests')).toEqual([]);
  expect(await owner.value(`select to_regclass('information_schema.cdc_ingests')`)).toBeNull();
  await expect(stranger.query('select from cdc_ingests')).rejects.toThrow(/permission denied/);
});

test('holds no password, token or session in the clear', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  await installation.addPipeline(await newShop());
  await ensureFirstToken(store, 'the first token');
  const session = await insertSession(store.db, await findTokenHolder(store, 'the first token'), 60);
  const everything = await database.value(`select schema_to_xml('tailrace', true, false, '')::text`);
  expect(everything).toContain('127.0.0.1');
  for (const secret of [TEST_PASSWORD, 'the first token', session]) expect(everything).not.toContain(secret);
});

test('a pipeline stored before a setting existed gets its default, on the screen and in its process', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id } = await installation.addPipeline(await newShop(), { settings: { tableSyncWorkers: 2 } });
  await database.query(
    `update tailrace.pipelines set settings = settings - 'maxTableWalBytes' - 'initialSync' || '{"removedSince": 1}'`,
  );
  await store.transaction((tx) => changePipeline(tx, id, { wanted: 'running' }));
  const expected = { ...DEFAULT_SETTINGS, tableSyncWorkers: 2 };
  expect((await store.transaction((tx) => findPipeline(tx, id))).settings).toEqual(expected);
  expect((await claimPipeline(store, id, null)).assignment.settings).toEqual(expected);
});

test("a changed first token ends the old one's access, and an unchanged one does not", async () => {
  const { store } = await TestInstallation.open();
  await ensureFirstToken(store, 'old');
  const session = await insertSession(store.db, await findTokenHolder(store, 'old'), 60);
  await ensureFirstToken(store, 'old');
  expect(await findSessionHolder(store, session)).toMatchObject({ role: 'admin' });
  await ensureFirstToken(store, 'new');
  expect([await findTokenHolder(store, 'old'), await findSessionHolder(store, session)]).toEqual([
    undefined,
    undefined,
  ]);
});

test('a read-only query gives text, and cannot write', async () => {
  const { database } = await TestInstallation.open();
  const run = (text) => runReadOnlyQuery(database.url, text);
  expect(await run('select count(*) as n, null as n from cdc_ingests;')).toMatchObject({
    columns: ['n', 'n'],
    rows: [['0', null]],
  });
  await expect(run('delete from sample')).rejects.toThrow(/read-only/);
  await expect(run('commit; delete from sample')).rejects.toThrow(/multiple commands/);
});
