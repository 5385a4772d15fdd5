import { expect, test } from 'vitest';
import { selectLeftoverClaims } from '@/lib/store/pipelines/leftovers';
import { changePipeline } from '@/lib/store/pipelines/pipelines';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { newShop, ORDERS, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { previewPublication } from '../publications/preview-publication';
import { updatePublication } from '../publications/save-publication';
import { updateSource } from '../sources/manage-sources';
import { testConnection } from '../sources/test-connection';
import { setTablesPaused } from '../tables/pause-tables';
import { startPipeline } from './lifecycle';
import { listActivity } from './read-pipelines';
import { updatePipeline } from './update-pipeline';

const fields = ({ settings }, more?) => ({ connection: { ...settings, password: undefined, ...more } });

test('a password rotated on either side is tested, and the pipeline reconnects with no new copy', async () => {
  const [installation, admin] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const shop = { from: await admin.from.newRole('superuser'), to: await admin.to.newRole('superuser') };
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(shop);
  const rowVersion = () => admin.to.value('select xmin::text from orders where id = 1');
  const before = await rowVersion();
  const edits = {
    from: (password) => updateSource(store, sourceId, fields(shop.from, { password })),
    to: (password) =>
      updatePipeline(store, id, { destination: { type: 'postgres', ...fields(shop.to, { password }) } }),
  };
  for (const [index, side] of ['from', 'to'].entries()) {
    const { user } = shop[side].settings;
    await admin[side].run(
      `alter role ${user} password 'rotated'`,
      `select pg_terminate_backend(pid) from pg_stat_activity where usename = '${user}'`,
    );
    await admin.from.query('insert into orders values ($1, 1)', [500 + index]);
    await installation.until(id, { state: 'failed', error: { code: expect.stringContaining('password_refused') } });
    await expect(edits[side]('a typo')).rejects.toMatchObject({ status: 422 });
    await edits[side]('rotated');
    await installation.untilLive(id);
    await eventually(async () => expect(await admin.to.value('select max(id) from orders')).toBe(500 + index));
  }
  expect(await rowVersion()).toBe(before);
});

test('a blank password is the stored one only for the same host, port and user', async () => {
  const [installation, { from, to }] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const { id, sourceId } = await installation.addPipeline({ from, to });
  expect(
    await updateSource(store, sourceId, { name: 'Renamed', ...fields(from, { sslMode: 'prefer' }) }),
  ).toMatchObject({ name: 'Renamed', reachable: true });
  expect(await testConnection(store, { side: 'destination', pipelineId: id, ...fields(to) })).toMatchObject({
    walLevel: 'logical',
    encrypted: false,
  });
  const refused = { status: 422, body: { code: expect.stringContaining('password') } };
  await expect(updateSource(store, sourceId, fields(from, { host: 'localhost' }))).rejects.toMatchObject(refused);
  await expect(testConnection(store, { side: 'source', sourceId, ...fields(to) })).rejects.toMatchObject(refused);
  await expect(updateSource(store, sourceId, fields(await from.newRole('superuser')))).rejects.toMatchObject(refused);
  await expect(updateSource(store, sourceId, { connectionString: to.url })).rejects.toThrow(/same database/);
});

test('settings merge, also with the source gone, and a stopped pipeline starts only if asked', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const { id } = await installation.addPipeline(shop, { settings: { tableSyncWorkers: 2 } });
  await expect(updatePipeline(store, id, { publication: 'absent', name: 'Lost' })).rejects.toMatchObject({
    status: 422,
  });
  await shop.from.drop();
  expect(await updatePipeline(store, id, { settings: { batchWaitMs: 50 } })).toMatchObject({
    state: 'stopped',
    publication: 'p',
    settings: { tableSyncWorkers: 2, batchWaitMs: 50 },
  });
  expect((await listActivity(store, id)).entries[0].message).toBe('Edited the pipeline: Batch wait time.');
  expect(await updatePipeline(store, id, { start: true })).toMatchObject({ state: 'starting' });
});

test('a pipeline moved to another destination fills it, and lets go of the old one', async () => {
  const [installation, shop, next] = [await TestInstallation.open(), await newShop(), await newDestinationDatabase()];
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  await updatePipeline(installation.store, id, {
    destination: { type: 'postgres', connectionString: next.url },
  });
  await installation.untilLive(id);
  expect(await next.value('select count(*)::int from orders')).toBe(100);
  await eventually(async () => expect(await shop.to.value('select count(*)::int from _tailrace.pipelines')).toBe(0));
  expect(await shop.to.value('select count(*)::int from orders')).toBe(100);
});

test('an edit after the destination was upgraded in place keeps the checkpoints there, and a paused table paused', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  await setTablesPaused(store, id, [USERS], true);
  await installation.until(id, { tables: [{ state: 'paused' }, {}] });
  await changePipeline(store.db, id, { destinationIdentity: { systemIdentifier: '1', database: shop.to.name } });
  const connectionString = shop.to.url.replace('127.0.0.1', 'localhost');
  await updatePipeline(store, id, { destination: { type: 'postgres', connectionString } });
  await eventually(async () => expect(await selectLeftoverClaims(store.db)).toEqual([]));
  await installation.until(id, { state: 'running', tables: [{ state: 'paused' }, { state: 'live' }] });
  expect(await shop.to.value('select count(*)::int from _tailrace.owned_tables')).toBe(2);
});

test('a table can be given to another pipeline once the first has let it go', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(shop);
  await shop.from.query('create publication q for table users');
  const add = (more) => installation.addPipeline(shop, { sourceId, publication: 'q', ...more });
  await expect(add({ replaceExistingTables: true })).rejects.toMatchObject({
    body: { code: 'destination_tables_taken' },
  });

  await shop.from.query(`alter publication p drop table users; update users set name = 'moved' where id = 1`);
  await eventually(() => expect(add()).rejects.toMatchObject({ body: { code: 'destination_tables_exist' } }));
  const second = await add({ replaceExistingTables: true });
  await startPipeline(installation.store, second.id);
  await installation.until(second.id, { tables: [{ name: 'users', state: 'live' }] });
  expect(await shop.to.value('select name from users where id = 1')).toBe('moved');

  await shop.from.query('alter publication p add table users');
  await installation.until(id, { tables: [{ error: { code: 'destination_table_taken' } }, { state: 'live' }] });
});

test('a misspelt Initial sync selection is refused, and a table may be excluded before it is published', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const selecting = (mode, name) => ({ settings: { initialSync: { mode, tables: [{ schema: 'public', name }] } } });
  const refused = { status: 422, body: { code: 'initial_sync_unknown_tables' } };
  await expect(installation.addPipeline(shop, selecting('only', 'ordrs'))).rejects.toMatchObject(refused);
  const { id } = await installation.addPipeline(shop, selecting('except', 'later'));
  await expect(updatePipeline(store, id, selecting('except', ' "Orders"'))).rejects.toMatchObject(refused);
  await shop.from.query('create table later (id int primary key); alter publication p add table later');
  expect(await updatePipeline(store, id, selecting('only', 'later'))).toMatchObject(selecting('only', 'later'));
});

test("a stopped pipeline's tables follow an edit of its publication, which runs only the SQL that was reviewed", async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { id, sourceId } = await installation.addPipeline(shop);
  await shop.from.query('create table later (id int primary key)');
  const tables = [ORDERS, { schema: 'public', name: 'later' }];
  const edit = (more) => updatePublication(installation.store, { sourceId, name: 'p' }, { tables, ...more });
  await expect(edit({ reviewedSql: 'alter publication p add table later;' })).rejects.toMatchObject({ status: 409 });
  const { sql } = await previewPublication(installation.store, sourceId, { name: 'p', action: 'update', tables });
  await edit({ reviewedSql: sql });
  await installation.until(id, { tables: [{ name: 'later', state: 'queued' }, { name: 'orders' }] });
});
