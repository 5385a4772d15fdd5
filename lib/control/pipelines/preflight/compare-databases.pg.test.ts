import { expect, onTestFinished, test } from 'vitest';
import { cleanUpAfter } from '@/lib/runner/clean-up';
import { selectLeftoverClaims } from '@/lib/store/pipelines/leftovers';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { startStandby } from '@/lib/testing/standby-server';
import { TestDatabase } from '@/lib/testing/test-database';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { updateSource } from '../../sources/manage-sources';
import { stopPipeline } from '../lifecycle';
import { updatePipeline } from '../update-pipeline';
import { compareServers, postgresDatabase } from './compare-databases';
import { runPreflight } from './run-preflight';

const at = ({ url }, schemaPrefix = '') => ({ destination: { type: 'postgres', connectionString: url, schemaPrefix } });
const byAnotherName = ({ url }) => ({ url: url.replace('127.0.0.1', 'localhost') });
const claimsIn = (database) => database.value('select count(*)::int from _tailrace.pipelines');

test('a clone is another database wherever two are compared, and one that cannot be asked is not assumed to be', async () => {
  const server = await startPostgresServer();
  onTestFinished(server.destroy);
  const [from, to, state] = [await server.newDatabase(), await server.newDatabase(), await server.newDatabase()];
  const [installation, shop] = [await TestInstallation.open(state), await newShop({ from, to })];
  const { store } = installation;
  const runner = await installation.startRunner();
  const { id, sourceId } = await installation.addLivePipeline(shop);
  await stopPipeline(store, id);
  await installation.until(id, { state: 'stopped' });
  await runner.stop();
  const clone = await startStandby(server, 'clone', { wal_level: 'logical' });
  onTestFinished(() => clone.destroy());
  const servers = [server, clone].map(({ admin }) => postgresDatabase(admin.settings, null));
  expect(await compareServers(...servers)).toBe('same');
  await clone.admin.query('select pg_promote()');
  expect(await compareServers(...servers)).toBe('different');
  const [fromCopy, toCopy, stateCopy] = [from, to, state].map(({ name }) => new TestDatabase(clone.admin.port, name));
  const blocking = async (ends, more?) => {
    const request = await installation.request(ends, { replaceExistingTables: true, ...more });
    const { checks } = await runPreflight(store, request);
    return checks.filter(({ severity }) => severity === 'blocking').map(({ code }) => code);
  };

  // The source and the destination.
  expect(await blocking({ from, to: fromCopy })).toEqual([]);
  expect(await blocking({ from, to: byAnotherName(from) })).toEqual(['same_database']);

  // Either of them and the state store.
  for (const database of [state, stateCopy]) await database.query('create publication p for all tables');
  expect(await blocking({ from: state, to: fromCopy })).toEqual(['publishes_own_tables']);
  expect(await blocking({ from: stateCopy, to: from })).toEqual([]);
  await from.query(
    'create schema race; create table race.own (id int primary key); create publication q for table race.own',
  );
  expect(await blocking(shop, { ...at(state, 'tail'), publication: 'q' })).toEqual(['destination_is_state_store']);
  expect(await blocking(shop, { ...at(stateCopy, 'tail'), publication: 'q' })).toEqual([]);

  // Two destinations. The clone has a copy of the first pipeline's claims.
  expect(await blocking({ from, to: byAnotherName(to) })).toEqual(['destination_tables_taken']);
  expect(await blocking({ from, to: toCopy })).toEqual([]);
  expect(await blocking({ from, to: toCopy }, { replaceExistingTables: false })).toEqual(['destination_tables_exist']);

  // Whose writes add to the source's WAL.
  const fromClone = await installation.addPipeline({ from: fromCopy, to: await server.newDatabase() });
  const writesThere = async (pipelineId) => (await findPipeline(store.db, pipelineId)).writesToSourceServer;
  expect([await writesThere(id), await writesThere(fromClone.id)]).toEqual([true, false]);
  await updateSource(store, fromClone.sourceId, { connectionString: from.url });
  expect(await writesThere(fromClone.id)).toBe(true);

  // An edited source, whose clone has copies of the slots.
  const slot = await from.value('select slot_name from pg_replication_slots');
  await fromCopy.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot]);
  await expect(updateSource(store, sourceId, { connectionString: fromCopy.url })).rejects.toMatchObject({
    body: { code: 'slots_stranded' },
  });

  // An edited destination. What it leaves is cleaned up only while the two can be told apart.
  await updatePipeline(store, id, at(byAnotherName(to)));
  expect(await selectLeftoverClaims(store.db)).toEqual([]);
  await updatePipeline(store, id, at(toCopy));
  const intoClone = await installation.addPipeline({ from: from, to: fromCopy }, { replaceExistingTables: true });
  await clone.stop();
  await cleanUpAfter(store, id);
  expect(await claimsIn(to)).toBe(1);
  expect(await blocking(shop)).toEqual(['destination_tables_taken']);
  await expect(updateSource(store, sourceId, { connectionString: to.url })).rejects.toThrow('cannot tell a copy');
  // With its destination down, only a database that has the pipeline's tables passes for that destination's successor.
  await expect(updatePipeline(store, intoClone.id, at(from))).rejects.toMatchObject({
    body: { code: 'same_database' },
  });
  await clone.start();
  await cleanUpAfter(store, id);
  expect([await claimsIn(to), await claimsIn(toCopy)]).toEqual([0, 1]);
  expect(await selectLeftoverClaims(store.db)).toEqual([]);
});
