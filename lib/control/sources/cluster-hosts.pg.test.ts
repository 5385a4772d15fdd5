import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '@/lib/host/free-port';
import { expectSameRows } from '@/lib/testing/compare-databases';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { catchUp, onServer, promote, startStandby, switchOver } from '@/lib/testing/standby-server';
import { newShop, slotsOf, TestInstallation } from '@/lib/testing/test-installation';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { updatePipeline } from '../pipelines/update-pipeline';
import { createSource, updateSource } from './manage-sources';
import { testConnection } from './test-connection';

const at = (port) => ({ host: '127.0.0.1', port });
const over = ({ settings }, [port, ...others], more = {}) => ({
  connection: { ...settings, port, otherHosts: others.map(at), ...more },
});
const NO_PASSWORD = { password: undefined };

async function startCluster() {
  const first = await startPostgresServer();
  onTestFinished(first.destroy);
  const database = await first.newDatabase();
  const second = await startStandby(first, 'second');
  onTestFinished(second.destroy);
  return { first, second, database };
}

test("a source's hosts are tested, edited and cleaned up together", async () => {
  const [installation, { first, second, database }] = await Promise.all([TestInstallation.open(), startCluster()]);
  const { store } = installation;
  const shop = await newShop({ from: database });
  const { id, sourceId, slot } = await installation.addPipeline(shop);
  const other = await installation.addPipeline({ ...shop, to: (await newShop()).to });
  const makeSlot = (on, name) => on.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [name]);
  await makeSlot(database, other.slot.name);
  const runner = await installation.startRunner();
  await updatePipeline(store, id, { start: true });
  await installation.untilLive(id);
  const dead = await freePort();
  const all = [second.port, dead, first.port];

  expect((await testConnection(store, { side: 'source', ...over(database, all) })).hosts).toEqual([
    { ...at(second.port), role: 'standby', problem: null, isUsed: false },
    { ...at(dead), role: null, problem: `127.0.0.1:${dead} refused the connection`, isUsed: false },
    { ...at(first.port), role: 'primary', problem: null, isUsed: true },
  ]);

  // The stored password goes to no new host, but stays when the hosts are only reordered.
  const edit = (ports, more?) => updateSource(store, sourceId, over(database, ports, more));
  await expect(edit(all, NO_PASSWORD)).rejects.toMatchObject({ body: { code: 'source_password_refused' } });
  await edit([first.port, second.port, dead]);
  expect(await edit(all, NO_PASSWORD)).toMatchObject({ port: second.port, otherHosts: [at(dead), at(first.port)] });
  await expect(edit(all, { targetSessionAttrs: 'prefer-standby' })).rejects.toMatchObject({
    body: { checks: expect.arrayContaining([expect.objectContaining({ code: 'seeks_standby' })]) },
  });
  await database.query('delete from orders where id = 1');
  await eventually(() => expectSameRows(database, shop.to));
  expect(await slotsOf(database)).toContain(slot.name);

  // The former primary keeps both slots. One goes with its pipeline, and the other when its source leaves that host.
  await switchOver(first, second);
  expect(await deletePipeline(store, id)).toEqual({ leftover: false });
  expect(await slotsOf(database)).toEqual([other.slot.name]);
  await runner.stop();
  await updateSource(store, other.sourceId, over(database, [second.port]));
  expect(await slotsOf(database)).toEqual([]);
});

test('a destination follows its primary with no copy', async () => {
  const [installation, { first, second, database }] = await Promise.all([TestInstallation.open(), startCluster()]);
  const { store } = installation;
  const shop = await newShop({ to: database });
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  const edit = (ports, more?) =>
    updatePipeline(store, id, { destination: { type: 'postgres', ...over(database, ports, more) } });
  const rowVersion = (on) => on.value('select xmin::text from orders where id = 100');
  const before = await rowVersion(database);

  await switchOver(first, second);
  await shop.from.query('delete from orders where id = 1');
  await installation.until(id, {
    error: {
      code: 'destination_read_only',
      message: expect.stringContaining('standby'),
      nextRetryAt: expect.any(String),
    },
    tables: [{ error: null }, { error: null }],
  });
  await expect(edit([first.port, second.port], { targetSessionAttrs: 'standby' })).rejects.toThrow(/is written to/);
  expect((await edit([first.port, second.port])).destination).toMatchObject({ otherHosts: [at(second.port)] });
  await eventually(() => expectSameRows(shop.from, onServer(second, database)));

  await switchOver(second, first);
  await shop.from.query('delete from orders where id = 2');
  await eventually(() => expectSameRows(shop.from, database));
  expect(await rowVersion(database)).toBe(before);
});

test('a clone that is the destination cannot also be a host of the source, nor the other way round', async () => {
  const [installation, { first, second, database }] = await Promise.all([TestInstallation.open(), startCluster()]);
  const { store } = installation;
  await newShop({ from: database, to: database });
  await catchUp(second, first);
  await promote(second);
  // The clone has the higher timeline, and so is the one in use wherever both are listed.
  const ends = { from: onServer(second, database), to: database };
  const { id, sourceId } = await installation.addPipeline(ends, { replaceExistingTables: true });
  const both = over(database, [first.port, second.port]);
  const refusal = { body: { checks: expect.arrayContaining([expect.objectContaining({ code: 'same_database' })]) } };
  await expect(updateSource(store, sourceId, both)).rejects.toMatchObject(refusal);
  const destination = { type: 'postgres', ...both };
  await expect(updatePipeline(store, id, { destination })).rejects.toMatchObject(refusal);
  const { id: cluster } = await createSource(store, { name: 'both', ...both });
  await expect(installation.addPipeline(ends, { sourceId: cluster })).rejects.toMatchObject(refusal);
});
