import { expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { listActivity } from './list-activity';
import { closeLiveReadings } from './live-readings';
import { testConnection } from './test-connection';
import { updatePipeline } from './update-pipeline';
import { updateSource } from './update-source';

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
      updatePipeline(store, 'tester', id, { destination: { type: 'postgres', ...fields(shop.to, { password }) } }),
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

test('a blank password is the stored one only for the same host and port', async () => {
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
  await expect(updateSource(store, sourceId, { connectionString: to.url })).rejects.toThrow(/same database/);
});

test('settings merge, also with the source gone, and a stopped pipeline starts only if asked', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const { id } = await installation.addPipeline(shop, { settings: { tableSyncWorkers: 2 } });
  await expect(updatePipeline(store, 'tester', id, { publication: 'absent', name: 'Lost' })).rejects.toMatchObject({
    status: 422,
  });
  await shop.from.drop();
  expect(await updatePipeline(store, 'tester', id, { settings: { batchWaitMs: 50 } })).toMatchObject({
    state: 'stopped',
    publication: 'p',
    settings: { tableSyncWorkers: 2, batchWaitMs: 50 },
  });
  expect((await listActivity(store, id)).entries[0].message).toBe('Edited the pipeline: Batch wait time.');
  expect(await updatePipeline(store, 'tester', id, { start: true })).toMatchObject({ state: 'starting' });
});

test('a pipeline moved to another destination fills it, and lets go of the old one', async () => {
  const [installation, shop, next] = [await TestInstallation.open(), await newShop(), await newDestinationDatabase()];
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  await updatePipeline(installation.store, 'tester', id, {
    destination: { type: 'postgres', connectionString: next.url },
  });
  await installation.untilLive(id);
  expect(await next.value('select count(*)::int from orders')).toBe(100);
  await eventually(async () => expect(await shop.to.value('select count(*)::int from _tailrace.pipelines')).toBe(0));
  expect(await shop.to.value('select count(*)::int from orders')).toBe(100);
});

test('a source is not pointed at another database while that would strand its slots', async () => {
  const [installation, shop, other] = [await TestInstallation.open(), await newShop(), await newShop()];
  const { store } = installation;
  const { sourceId, slot } = await installation.addPipeline(shop);
  await shop.from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot.name]);
  await updateSource(store, sourceId, { connectionString: shop.from.url.replace('127.0.0.1', 'localhost') });
  const move = () => updateSource(store, sourceId, { connectionString: other.from.url });
  const { body } = await move().catch((error) => error);
  expect(body.code).toBe('slots_stranded');
  await shop.from.query(body.checks[0].sql);
  expect(await move()).toMatchObject({ database: other.from.name });
});

test('nor while its stored password is refused, though the same database may get a new address and password', async () => {
  const [installation, shop, other] = [await TestInstallation.open(), await newShop(), await newShop()];
  const { store } = installation;
  const from = await shop.from.newRole('superuser');
  const { sourceId } = await installation.addPipeline({ ...shop, from });
  await shop.from.query(`alter role ${from.settings.user} password 'rotated'`);
  closeLiveReadings(store);
  await expect(updateSource(store, sourceId, { connectionString: other.from.url })).rejects.toMatchObject({
    body: { code: 'slots_stranded', hint: expect.stringContaining('refused the password') },
  });
  const renamed = fields(from, { host: 'localhost', password: 'rotated' });
  expect(await updateSource(store, sourceId, renamed)).toMatchObject({ host: 'localhost' });
});
