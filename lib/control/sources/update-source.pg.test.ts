import { expect, onTestFinished, test } from 'vitest';
import { cleanUpAfter } from '@/lib/runner/clean-up';
import { removePipeline, selectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { startStandby } from '@/lib/testing/standby-server';
import { newShop, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { closeLiveReadings } from '../monitoring/live-readings';
import { readAttention } from '../monitoring/read-attention';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { createSource, deleteSource, updateSource } from './manage-sources';

const fields = ({ settings }, more?) => ({ connection: { ...settings, password: undefined, ...more } });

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

test('nor at a copy of its server that lacks the slots', async () => {
  const server = await startPostgresServer();
  onTestFinished(server.destroy);
  const [installation, shop] = [await TestInstallation.open(), await newShop({ from: await server.newDatabase() })];
  const { sourceId, slot } = await installation.addPipeline(shop);
  await shop.from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot.name]);
  const standby = await startStandby(server, 'copy');
  onTestFinished(() => standby.destroy());
  closeLiveReadings(installation.store);
  const copy = { connection: { ...shop.from.settings, port: standby.admin.settings.port } };
  await expect(updateSource(installation.store, sourceId, copy)).rejects.toMatchObject({
    body: { code: 'slots_stranded' },
  });
});

test("a deleted pipeline's slots are dropped on their own server, wherever the source points by then", async () => {
  const server = await startPostgresServer();
  onTestFinished(server.destroy);
  const [installation, shop] = [await TestInstallation.open(), await newShop({ from: await server.newDatabase() })];
  const { store } = installation;
  await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(shop);
  await server.crash();
  expect(await deletePipeline(store, id)).toEqual({ leftover: true });
  await updateSource(store, sourceId, { connectionString: (await newShop()).from.url });
  await server.start();
  await eventually(async () => expect(await selectLeftoverSlots(store.db)).toEqual([]));
  expect(await slotsOf(shop.from)).toEqual([]);
});

test('a deleted source is connected to no more, and its leftover slots go when its database is connected again', async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { store } = installation;
  const from = await shop.from.newRole('superuser');
  const { id, sourceId, slot } = await installation.addPipeline({ ...shop, from });
  await shop.from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot.name]);
  await removePipeline(store.db, await findPipeline(store.db, id), await findSource(store.db, sourceId), [slot.name]);
  const watched = { name: 'Only watched', connectionString: (await shop.from.newRole()).url };
  await createSource(store, watched);
  expect(await selectLeftoverSlots(store.db)).toMatchObject([{ sourceId }]);

  await deleteSource(store, sourceId);
  await createSource(store, { name: 'Another', connectionString: (await newShop()).to.url });
  await cleanUpAfter(store, id);
  expect(await selectLeftoverSlots(store.db)).toMatchObject([{ sourceId, secret: null }]);
  expect((await readAttention(store)).leftovers).toMatchObject([{ slots: [slot.name], isSourceDeleted: true }]);
  await createSource(store, { ...watched, name: 'Watched again' });
  await cleanUpAfter(store, id);
  expect(await slotsOf(shop.from)).toEqual([slot.name]);

  await shop.from.query(`alter role ${from.settings.user} password 'rotated'`);
  await createSource(store, { name: 'Again', ...fields(from, { host: 'localhost', password: 'rotated' }) });
  await cleanUpAfter(store, id);
  expect(await slotsOf(shop.from)).toEqual([]);
  expect(await selectLeftoverSlots(store.db)).toEqual([]);
});
