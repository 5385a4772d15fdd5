import { expect, onTestFinished, test } from 'vitest';
import { createChannelSchema } from '@/lib/model/api/alerts';
import { findingKey } from '@/lib/model/finding-identity';
import { Alerter } from '@/lib/runner/alerter';
import { recordAlertEvents } from '@/lib/store/alert-events';
import { eventually } from '@/lib/testing/eventually';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { RECEIVER_REPLY, RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { checkAlerts } from './check-alerts';
import { deliverNext } from './deliver-alerts';
import { sendHeartbeatIfDue, setHeartbeat } from './heartbeat';
import { createChannel, listChannels, updateChannel } from './manage-channels';
import { muteAlerts, unmuteAlerts } from './mute-alerts';
import { listDeliveries, readAlertStatus } from './read-alerts';
import { testChannel } from './test-channel';
import { currentThresholds, updateThresholds } from './thresholds';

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

async function open() {
  const [installation, receiver] = await Promise.all([TestInstallation.open(), startReceiver()]);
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
        Array.from({ length: times }, () => checkAlerts(store, async () => ({ findings, isResolved }))),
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

test('a mute holds alerts back but not tests or the heartbeat, and its end tells what still fires', async () => {
  const { store, receiver, id, heard, check, deliver } = await open();
  await muteAlerts(store, 'tester', 30);
  await check(3, CRITICAL, { ...WARNING, code: 'a_note', severity: 'info' });
  await deliver();
  await testChannel(store, 'tester', id);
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
    { change: 'event', pipelineId: pipeline.id, source: pipeline.sourceName, title: '5,000 tables need a new copy' },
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
