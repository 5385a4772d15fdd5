import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, processesOf, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { readAttention } from '../monitoring/read-attention';
import { deleteSource } from '../sources/manage-sources';
import { deletePipeline } from './delete-pipeline';
import { startPipeline } from './lifecycle';
import { readPipeline } from './read-pipelines';

test('one that never ran goes at once, with no runner, and frees its source', async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { id, sourceId } = await installation.addPipeline(await newShop());
  await expect(deleteSource(store, sourceId)).rejects.toMatchObject({ status: 409 });
  expect(await deletePipeline(store, id)).toEqual({ leftover: false });
  await expect(readPipeline(store, id)).rejects.toMatchObject({ status: 404 });
  await deleteSource(store, sourceId);
});

test("in the middle of a copy it leaves no process, no slot of its own, and the tables' data", async () => {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const { from, to } = shop;
  await from.query(`select pg_create_logical_replication_slot('someone_elses_${from.name}', 'pgoutput')`);
  // The copy of `orders` cannot finish while this session holds the lock that the trigger waits for.
  await to.query(`
    create table orders (id int primary key, total int, note text); insert into orders values (-1, 42);
    create function hold() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(7); return null; end';
    create trigger hold before insert on orders execute function hold(); alter table orders enable always trigger hold`);
  const holder = await to.connect();
  onTestFinished(() => holder.end());
  await holder.query('select pg_advisory_lock(7)');
  await installation.startRunner();
  const { id } = await installation.addPipeline(shop, { replaceExistingTables: true });
  await startPipeline(installation.store, id);
  await installation.until(id, {
    tables: [{ name: 'orders', state: 'copying', slot: { name: expect.stringContaining('sync') } }, {}],
  });

  expect(await deletePipeline(installation.store, id)).toEqual({ leftover: false });
  expect(processesOf(id)).toEqual([]);
  expect(await slotsOf(from)).toEqual([`someone_elses_${from.name}`]);
  expect(await to.query('select total from orders')).toEqual([{ total: 42 }]);
  expect(await to.value('select count(*)::int from _tailrace.pipelines')).toBe(0);
  await holder.query('select pg_advisory_unlock(7)');
  await installation.addLivePipeline(shop, { replaceExistingTables: true });
});

test('with the source down its slots stay in view, and go when the source is back', async () => {
  const server = await startPostgresServer();
  onTestFinished(server.destroy);
  const [installation, shop] = [await TestInstallation.open(), await newShop({ from: await server.newDatabase() })];
  const { store } = installation;
  await installation.startRunner();
  const { id, sourceId, slot } = await installation.addLivePipeline(shop);
  await server.crash();
  await installation.until(id, {
    state: 'failed',
    slot: { status: 'unknown' },
    findings: [{ code: 'source_unreachable' }],
  });
  expect((await readAttention(store)).findings).toMatchObject([{ code: 'source_unreachable', sourceId }]);

  expect(await deletePipeline(store, id)).toEqual({ leftover: true });
  const { leftovers } = await readAttention(store);
  expect(leftovers).toMatchObject([
    { slots: expect.arrayContaining([slot.name]), lastError: expect.stringContaining('refused') },
  ]);
  await server.start();
  await eventually(async () => expect(await readAttention(store)).toEqual({ findings: [], leftovers: [] }));
  expect(await slotsOf(shop.from)).toEqual([]);

  await shop.from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot.name]);
  await shop.from.query(leftovers[0].dropSql);
  expect(await slotsOf(shop.from)).toEqual([]);
});
