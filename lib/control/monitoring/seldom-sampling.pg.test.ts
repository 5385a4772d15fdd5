import { expect, onTestFinished, test } from 'vitest';
import { createChannelSchema } from '@/lib/model/alerts/channels';
import { updateSourceSchema } from '@/lib/model/api/requests';
import { selectAlerts } from '@/lib/store/alerts/alerts';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, processesOf, TestInstallation } from '@/lib/testing/test-installation';
import { startReceiver } from '@/lib/testing/webhook-receiver';
import { checkAlerts } from '../alerts/check-alerts';
import { createChannel } from '../alerts/manage-channels';
import { stopPipeline } from '../pipelines/lifecycle';
import { runPreflight } from '../pipelines/preflight/run-preflight';
import { listPipelines, readPipelineSummary } from '../pipelines/read-pipelines';
import { updateSource } from '../sources/manage-sources';
import { listSources } from '../sources/read-sources';
import { closeLiveReadings } from './live-readings';
import { gatherReadings } from './metrics/gather-readings';
import { readAttention } from './read-attention';
import { listReplication, readReplication } from './read-replication';

const makeSlot = (name) => `select pg_create_physical_replication_slot('${name}')`;
const containing = (text) => expect.stringContaining(text);

test('takes only the intervals that it offers', () => {
  expect(updateSourceSchema.safeParse({ sampleIntervalSeconds: 1 }).error?.message).toContain(
    '900, 3600, 21600 or null',
  );
});

test('a source like Neon is left alone between samples, and its findings stand meanwhile', async () => {
  const server = await startPostgresServer({ settings: { 'neon.timeline_id': 'f00d', max_replication_slots: 6 } });
  onTestFinished(server.destroy);
  const [installation, receiver] = await Promise.all([TestInstallation.open(), startReceiver()]);
  onTestFinished(receiver.close);
  const { store, database } = installation;
  const ends = await newShop({ from: await server.newDatabase() });
  const name = await ends.from.value('select current_database()');
  // Both are read from another database, so that the test's own connections do not count.
  const sessions = () => server.admin.value('select sessions::int from pg_stat_database where datname = $1', [name]);
  const connections = () =>
    server.admin.value(
      `select count(*)::int from pg_stat_activity where datname = $1 and application_name like 'tailrace%'`,
      [name],
    );
  const restingSince = async () => (await listSources(store))[0].restingSince;
  const codes = async () => (await readAttention(store)).findings.map(({ code }) => code);
  /** Moves a stored time back, in place of waiting for it to pass. */
  const age = (table, column) =>
    database.query(`update tailrace.${table} set ${column} = ${column} - interval '1 hour'`);
  async function untilAtRest() {
    await eventually(async () => {
      await age('sources', 'looked_at');
      expect(await restingSince()).not.toBeNull();
      // These would close by themselves, after 15 seconds without use.
      closeLiveReadings(store);
      expect(await connections()).toBe(0);
    });
  }

  await installation.startRunner();
  const request = await installation.request(ends);
  const { sourceId } = request;
  expect((await runPreflight(store, request)).checks).toContainEqual(
    expect.objectContaining({ code: 'idle_slot_timeout', message: containing('about 40 hours') }),
  );
  // Auto would measure the database beside some samples, over a connection of its own.
  const { id, slot } = await installation.addLivePipeline(ends, { sourceId, settings: { maxWalBytes: 2 ** 33 } });
  const processes = processesOf(id);
  await updateSource(store, sourceId, { sampleIntervalSeconds: 3600 });
  await age('sources', 'looked_at');
  expect(await restingSince()).toBeNull();
  expect(processesOf(id)).toEqual(processes);

  await server.admin.run(...['a', 'b', 'c', 'd'].map(makeSlot));
  const short = {
    code: 'slots_running_out',
    message: containing(`5 of its 6 replication slots are held: a (not connected), b`),
  };
  await eventually(async () => expect((await readPipelineSummary(store, id)).findings).toMatchObject([short]));
  expect((await readReplication(store, sourceId)).findings).toMatchObject([short]);
  expect((await readAttention(store)).findings).toMatchObject([{ ...short, pipelineId: null }]);

  await createChannel(store, createChannelSchema.parse({ name: 'Hook', type: 'webhook', url: receiver.url }));
  await stopPipeline(store, id);
  await untilAtRest();
  const [sessionsAtRest, sampledAt] = [await sessions(), await restingSince()];
  await server.admin.query(`select pg_drop_replication_slot('a')`);
  // More checks than it takes an alert to fire and then to resolve.
  for (let round = 0; round < 10; round++) {
    await Promise.all([checkAlerts(store), gatherReadings(store), listReplication(store), listSources(store)]);
    expect(await codes()).toEqual(['slots_running_out']);
  }
  expect(await listPipelines(store)).toMatchObject([{ slot: { status: 'reserved', connected: false } }]);
  expect([...(await selectAlerts(store.db)).values()]).toMatchObject([
    { firedAt: expect.any(String), clearChecks: 0, subject: { message: containing('last sampled') } },
  ]);
  expect([await sessions(), await connections(), await restingSince()]).toEqual([sessionsAtRest, 0, sampledAt]);

  // The slot has been idle for 30 hours by the time that the next sample is due.
  await database.query(`update tailrace.source_samples set trends = jsonb_set(trends, $1, to_jsonb($2::bigint))`, [
    [`slot ${slot.name}`, 'active', '1'],
    Date.now() - 30 * 3_600_000,
  ]);
  await age('last_readings', 'taken_at');
  await eventually(async () => {
    expect((await readAttention(store)).findings).toMatchObject([
      { code: 'slot_idle', severity: 'warning', pipelineId: id, message: containing('has about 10 h left') },
    ]);
    // One for the slots, and one for the publications.
    expect([await sessions(), await connections()]).toEqual([sessionsAtRest + 2, 0]);
  });

  await readReplication(store, sourceId);
  expect(await restingSince()).toBeNull();
  await updateSource(store, sourceId, { sampleIntervalSeconds: null });
  await age('sources', 'looked_at');
  expect(await listSources(store)).toMatchObject([{ sampleIntervalSeconds: null, restingSince: null }]);
});
