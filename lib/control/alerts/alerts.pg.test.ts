import { expect, onTestFinished, test } from 'vitest';
import { createChannelSchema } from '@/lib/model/alerts/channels';
import { findingKey } from '@/lib/model/monitoring/finding-identity';
import { Alerter } from '@/lib/runner/alerter';
import { recordAlertEvents } from '@/lib/store/alerts/events';
import { asTester } from '@/lib/testing/actors';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { TailraceProcess } from '@/lib/testing/tailrace-process';
import { newShop, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { issueCertificates } from '@/lib/testing/tls-server';
import { RECEIVER_REPLY, RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { closeLiveReadings } from '../monitoring/live-readings';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { createSource } from '../sources/manage-sources';
import { setTablesPaused } from '../tables/pause-tables';
import {
  currentThresholds,
  muteAlerts,
  sendHeartbeatIfDue,
  setHeartbeat,
  unmuteAlerts,
  updateThresholds,
} from './alert-settings';
import { checkAlerts } from './check-alerts';
import { deliverNext } from './deliver-alerts';
import { createChannel, listChannels, testChannel, updateChannel } from './manage-channels';
import { listDeliveries, readAlertStatus } from './read-alerts';

const WARNING = {
  code: 'slot_at_risk',
  severity: 'warning',
  title: 'At risk',
  message: '80% is used.',
  nextStep: 'Start it.',
  pipelineId: null,
  sourceId: 'shop',
  slot: 'debezium',
  unlisted: 'a row value',
};
const CRITICAL = { ...WARNING, severity: 'critical' };

async function open(certificateDir?: string) {
  const [installation, receiver] = await Promise.all([TestInstallation.open(), startReceiver(certificateDir)]);
  const { store, database } = installation;
  onTestFinished(receiver.close);
  const { id } = await createChannel(
    store,
    createChannelSchema.parse({ name: 'Hook', type: ' Webhook', url: ` "${receiver.url}"\n` }),
  );
  return {
    installation,
    store,
    database,
    receiver,
    id,
    heard: () => receiver.accepted.map(({ change, severity }) => `${change} ${severity}`),
    /** All at once, as so many runners would. */
    async check(times: number, ...findings) {
      const isResolved = (earlier) =>
        !findings.some((one) => one.severity !== 'info' && findingKey(one) === findingKey(earlier));
      await Promise.all(
        Array.from({ length: times }, () =>
          checkAlerts(store, async () => ({ findings, isResolved, isSlotDropped: () => false })),
        ),
      );
    },
    async deliver() {
      while (
        (await Promise.all([deliverNext(store, id), deliverNext(store, id), deliverNext(store, id)])).includes(true)
      );
    },
    skipBackOff: () => database.query('update tailrace.alert_deliveries set next_attempt_at = now()'),
  };
}

test('racing runners send each change once and in order, through an outage of the receiver', async () => {
  const { store, database, receiver, heard, check, deliver, skipBackOff } = await open();
  receiver.status = 503;
  await check(6, WARNING);
  await check(4, CRITICAL);
  await check(8);
  await deliver();
  expect(await listChannels(store)).toMatchObject([{ waitingCount: 3, lastError: 'The receiver answered HTTP 503.' }]);
  expect((await listDeliveries(store)).map(({ attempts }) => attempts > 0)).toEqual([false, false, true]);

  receiver.status = 200;
  await skipBackOff();
  await deliver();
  expect(heard()).toEqual(['fired warning', 'worsened critical', 'resolved critical']);
  expect(receiver.accepted.map(({ state }) => state)).toEqual(['firing', 'firing', 'resolved']);
  expect(receiver.accepted[0]).toMatchObject({
    slot: 'debezium',
    pipelineId: null,
    url: 'http://127.0.0.1:3000/database/replication/slots/shop/debezium',
  });
  expect(await listChannels(store)).toMatchObject([{ waitingCount: 0, lastError: null }]);
  const kept = JSON.stringify(
    await database.query('select c::text, d::text from tailrace.alert_channels c, tailrace.alert_deliveries d'),
  );
  for (const secret of [RECEIVER_SECRET, RECEIVER_REPLY, WARNING.unlisted]) expect(kept).not.toContain(secret);
});

test('a runner that dies while sending is followed by another, and a day of failures does not silence an alert', async () => {
  const { store, database, receiver, id, heard, check, deliver } = await open();
  await check(3, WARNING);
  await database.query(`update tailrace.alert_deliveries set claimed_until = now() + interval '1 hour'`);
  await deliver();
  expect(receiver.calls).toEqual([]);

  receiver.status = 404;
  await database.query(
    `update tailrace.alert_deliveries set claimed_until = now() - interval '1 s', created_at = now() - interval '25 hours'`,
  );
  await deliver();
  expect(await listDeliveries(store)).toMatchObject([{ state: 'failed' }]);
  await check(2, WARNING);
  receiver.status = 200;
  await updateChannel(store, id, { name: 'Renamed' });
  await deliver();
  expect(heard()).toEqual(['fired warning']);
});

test('a message that the receiver rejects does not hold up the next', async () => {
  const { store, receiver, check, deliver, skipBackOff } = await open();
  receiver.status = 400;
  await check(3, WARNING);
  await check(1, CRITICAL);
  await eventually(async () => {
    await skipBackOff();
    await deliver();
    expect((await listDeliveries(store)).at(-1)).toMatchObject({ state: 'failed', attempts: 3 });
  });
  expect((await listDeliveries(store))[0].attempts).toBeGreaterThan(0);
});

test('a refused message is heard once the receiver or the channel is mended, unless later news has overtaken it', async () => {
  const { store, receiver, id, heard, check, deliver, skipBackOff } = await open();
  const refuse = async (times, ...findings) => {
    receiver.status = 400;
    await check(times, ...findings);
    await eventually(async () => {
      await skipBackOff();
      await deliver();
      expect(await listChannels(store)).toMatchObject([{ waitingCount: 0 }]);
    });
    receiver.status = 200;
  };
  await refuse(3, WARNING);
  await refuse(1, CRITICAL);
  await skipBackOff();
  await check(2, CRITICAL);
  await deliver();
  expect(heard()).toEqual(['worsened critical']);

  await refuse(6);
  await updateChannel(store, id, { url: `${receiver.url}/mended` });
  await deliver();
  await skipBackOff();
  await check(1);
  await deliver();
  expect(heard()).toEqual(['worsened critical', 'resolved critical']);
});

test('a new URL is untested and hears what is firing, while a new name or the same URL changes nothing', async () => {
  const { store, receiver, id, heard, check, deliver } = await open();
  const edit = async (change) => {
    const { lastDeliveredAt } = await updateChannel(store, id, change);
    await check(1, WARNING);
    await deliver();
    return [lastDeliveredAt !== null, heard().length];
  };
  await check(3, WARNING);
  await deliver();
  expect(await edit({ name: 'Renamed', url: receiver.url })).toEqual([true, 1]);
  expect(await edit({ url: `${receiver.url}/other` })).toEqual([false, 2]);
  expect(await edit({ type: 'slack' })).toEqual([false, 3]);
});

test('a channel waits for as long as its receiver asks, also with a new name', async () => {
  const { store, receiver, id, check, deliver } = await open();
  Object.assign(receiver, { status: 429, headers: { 'retry-after': '600' } });
  await check(3, WARNING);
  await deliver();
  await check(1, CRITICAL);
  const { nextAttemptAt } = await updateChannel(store, id, { name: 'Renamed' });
  await deliver();
  expect(receiver.calls).toHaveLength(1);
  expect(Date.parse(nextAttemptAt) - Date.now()).toBeGreaterThan(500_000);
});

test('an HTTPS receiver is called only by a runner that trusts its certificate', async () => {
  const { dir } = issueCertificates();
  const { store, database, receiver, heard, check, deliver } = await open(dir);
  await check(3, CRITICAL);
  await deliver();
  expect(await listChannels(store)).toMatchObject([{ lastError: expect.stringContaining('not trusted') }]);
  expect(receiver.calls).toEqual([]);

  const runner = new TailraceProcess(['runner'], {
    TAILRACE_DATABASE_URL: database.url,
    TAILRACE_SECRET_KEY: STORE_OPTIONS.secretKey,
    TAILRACE_DATA_DIR: scratchDir(),
    NODE_EXTRA_CA_CERTS: `${dir}/authority.crt`,
  });
  onTestFinished(() => runner.kill());
  await runner.ready();
  await eventually(async () => expect(await listChannels(store)).toMatchObject([{ lastError: null }]));
  expect(heard()).toEqual(['fired critical']);
});

test('an alert that ends with nothing mended says why, and only one that was mended is over', async () => {
  const { installation, store, database, receiver, check, deliver } = await open();
  const { id, sourceId, tables } = await installation.addPipeline(await newShop());
  const finding = (code) => ({ ...CRITICAL, code, sourceId, pipelineId: id, slot: null });
  const setTables = (change) => database.query(`update tailrace.pipeline_tables set ${change}`);
  const endingAfter = async (code, action, ...remaining) => {
    await database.query('delete from tailrace.alerts');
    await check(3, finding(code));
    await action();
    await check(6, ...remaining);
    await deliver();
    const { state, ending, message } = receiver.accepted.at(-1);
    expect([state, message.startsWith('This is over')]).toEqual(['resolved', ending === 'recovered']);
    return ending;
  };
  const [start, stop] = [startPipeline, stopPipeline].map((command) => () => command(store, id));
  await start();
  expect(await endingAfter('pipeline_failed', stop)).toBe('stopped');
  expect(await endingAfter('slot_at_risk', () => null)).toBe('recovered');
  expect(await endingAfter('slot_at_risk', () => updateThresholds(store, { walPileMb: 5 }))).toBe('recovered');
  expect(await endingAfter('wal_piling_up', () => updateThresholds(store, { walPileMb: 5000 }))).toBe('threshold');
  const note = { ...finding('children_unpublished'), severity: 'info' };
  expect(await endingAfter(note.code, () => null, note)).toBe('downgraded');
  await start();
  await setTables(`state = 'error', differs = true, load_starts = 3`);
  expect(await endingAfter('table_failed', () => null)).toBe('recovered');
  expect(await endingAfter('table_failed', () => setTablesPaused(store, id, [tables[0]], true))).toBe('paused');
  expect(await endingAfter('copy_starting_over', () => null)).toBe('paused');
  expect(await endingAfter('data_differs', () => setTables('started_empty = true'))).toBe('emptied');
  expect(await endingAfter('table_failed', () => database.query('delete from tailrace.pipeline_tables'))).toBe(
    'unpublished',
  );
  expect(await endingAfter('pipeline_failed', () => deletePipeline(store, id))).toBe('deleted');
});

test("dropping another consumer's slot is no recovery", async () => {
  const { store, receiver, check, deliver } = await open();
  const { from } = await newShop();
  const { id: sourceId } = await createSource(store, { name: 'Shop', connectionString: from.url });
  const slots = ['kept', 'dropped'].map((fate) => `${fate}_${from.name}`);
  for (const slot of slots) await from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [slot]);
  await check(3, ...slots.map((slot) => ({ ...WARNING, code: 'vacuum_held_back', sourceId, slot })));
  await from.query('select pg_drop_replication_slot($1)', [slots[1]]);
  // Making the source took a reading, which is older than the slots.
  closeLiveReadings(store);
  onTestFinished(() => closeLiveReadings(store));
  for (let count = 0; count < 6; count++) await checkAlerts(store);
  await deliver();
  const endings = receiver.accepted.filter(({ ending }) => ending).map(({ slot, ending }) => [slot, ending]);
  expect(Object.fromEntries(endings)).toEqual({ [slots[0]]: 'recovered', [slots[1]]: 'dropped' });
});

test('an alert whose place another has taken is not listed, told or resolved until that one ends', async () => {
  const { store, receiver, check, deliver } = await open();
  const [paused, failed] = ['intake_paused', 'pipeline_failed'].map((code) => ({ ...CRITICAL, code, pipelineId: 'p' }));
  await check(3, paused);
  await check(9, failed);
  expect((await readAlertStatus(store)).open).toMatchObject([{ code: 'pipeline_failed', isUnconfirmed: false }]);
  await createChannel(store, { name: 'Late', type: 'webhook', url: receiver.url });
  await check(1, failed);
  const late = (await listDeliveries(store)).filter(({ channelName }) => channelName === 'Late');
  expect(late).toMatchObject([{ alert: { code: 'pipeline_failed' } }]);
  await deliver();
  expect(receiver.accepted.map(({ state }) => state)).toEqual(['firing', 'firing']);
  await check(6);
  await deliver();
  expect(receiver.accepted.map(({ state }) => state)).toEqual(['firing', 'firing', 'resolved', 'resolved']);
});

test('a mute holds alerts back but not tests or the heartbeat, and its end tells what still fires', async () => {
  const { store, receiver, id, heard, check, deliver } = await open();
  await asTester(store, () => muteAlerts(store, 30));
  await check(3, CRITICAL, { ...WARNING, code: 'a_note', severity: 'info' });
  await deliver();
  await testChannel(store, id);
  await setHeartbeat(store, receiver.url);
  await sendHeartbeatIfDue(store);
  await sendHeartbeatIfDue(store);
  expect(receiver.calls.map((call) => call.split(' ')[0])).toEqual(['POST', 'GET']);
  expect(await readAlertStatus(store)).toMatchObject({
    mute: { by: 'tester' },
    open: [{ code: 'slot_at_risk' }],
    heartbeat: { lastSentAt: expect.any(String) },
  });

  await unmuteAlerts(store);
  await check(2, CRITICAL);
  await deliver();
  expect(heard()).toEqual(['test info', 'fired critical']);
});

test('5,000 new copies make one announcement, which a new runner delivers, and the next waits its turn', async () => {
  const { installation, store, database, receiver, check } = await open();
  const pipeline = await installation.addPipeline(await newShop());
  const event = (name, code = 'copy_needed') => ({
    code,
    table: { schema: 'public', name },
    summary: 'Needs a new copy.',
    message: 'a row value',
  });
  const age = () => database.query(`update tailrace.alert_events set at = at - interval '11 s'`);
  await recordAlertEvents(store.db, pipeline.id, [
    event('other', 'column_added'),
    ...Array.from({ length: 5000 }, (_, n) => event(`t${n}`)),
  ]);
  await age();
  await check(2);
  await recordAlertEvents(store.db, pipeline.id, [event('late')]);
  await age();
  await check(1);
  expect(await listDeliveries(store)).toHaveLength(1);

  const alerter = new Alerter(store, () => true);
  await eventually(() => expect(receiver.accepted).toHaveLength(1));
  await alerter.stop();
  expect(receiver.accepted).toMatchObject([
    {
      change: 'event',
      pipelineId: pipeline.id,
      source: pipeline.sourceName,
      title: '5,000 tables need a repair or a new copy',
    },
  ]);
  expect(receiver.accepted[0].message).toMatch(/^public\.t0, public\.t1, public\.t10 and 4,997 more\./);
});

test('thresholds merge, and must make sense together', async () => {
  const { store } = await TestInstallation.open();
  await updateThresholds(store, { retentionCriticalPercent: 80 });
  await expect(updateThresholds(store, { retentionWarningPercent: 85 })).rejects.toMatchObject({
    body: { field: 'retentionWarningPercent' },
  });
  await updateThresholds(store, { lagSeconds: 30 });
  expect(await currentThresholds(store)).toMatchObject({
    retentionWarningPercent: 75,
    retentionCriticalPercent: 80,
    lagSeconds: 30,
  });
});
