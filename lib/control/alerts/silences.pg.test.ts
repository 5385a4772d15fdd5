import { expect, onTestFinished, test } from 'vitest';
import { createSilenceSchema } from '@/lib/model/alerts/silences';
import { recordAlertEvents } from '@/lib/store/alerts/events';
import { asTester, TESTER } from '@/lib/testing/actors';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { startReceiver } from '@/lib/testing/webhook-receiver';
import { listIncidents, readIncident, readSharedIncident } from '../incidents/read-incidents';
import { createShare } from '../support/manage-shares';
import { checkAlerts } from './check-alerts';
import { deliverNext } from './deliver-alerts';
import { createChannel, updateChannel } from './manage-channels';
import { createSilence, endSilence, listSilences } from './manage-silences';

const WARNING = { severity: 'warning', title: 'Trouble', message: 'It is so.', nextStep: 'Fix it.' };

test('a silence holds back what it covers, also from the queue, but neither danger nor the end of an alert', async () => {
  const [installation, receiver] = await Promise.all([TestInstallation.open(), startReceiver()]);
  onTestFinished(receiver.close);
  const { store, database } = installation;
  const channel = await createChannel(store, { name: 'Hook', type: 'webhook', url: receiver.url });
  const check = async (times, ...findings) => {
    const isResolved = ({ code }) => !findings.some((finding) => finding.code === code);
    for (let n = 0; n < times; n++)
      await checkAlerts(store, async () => ({ findings, isResolved, isSlotDropped: () => false }));
  };
  const { id: pipelineId, sourceId } = await installation.addPipeline(await newShop());
  const own = (code) => ({ ...WARNING, code, pipelineId, sourceId, slot: null });
  const [told, queued, lost, later, danger] = [
    'lag_growing',
    'table_failed',
    'stalled',
    'data_differs',
    'slot_at_risk',
  ].map(own);
  const other = { ...own('replica_lagging'), pipelineId: null };
  const silence = (request) =>
    asTester(store, () =>
      createSilence(store, createSilenceSchema.parse({ minutes: 30, reason: ' Moving\nhouse ', ...request })),
    );
  const news = async () => {
    await database.query('update tailrace.alert_deliveries set next_attempt_at = now()');
    while (await deliverNext(store, channel.id));
    return receiver.accepted
      .splice(0)
      .map(({ change, code }) => `${change} ${code}`)
      .sort();
  };

  await check(3, told);
  expect(await news()).toEqual(['fired lag_growing']);
  receiver.status = 503;
  await check(3, told, queued, lost);
  await deliverNext(store, channel.id);
  const { id } = await silence({ pipelineId });
  receiver.status = 200;
  // A new URL may lead to the same pager, which is still owed each end.
  await updateChannel(store, channel.id, { url: `${receiver.url}?again` });
  expect(await news()).toEqual([]);

  const planned = await silence({
    sourceId,
    code: ' Slot_At_Risk',
    startsAt: new Date(Date.now() + 3_600_000).toISOString(),
  });
  expect(await listSilences(store)).toMatchObject([
    { id, sourceId, by: TESTER, reason: 'Moving house', isActive: true },
    { code: 'slot_at_risk', isActive: false },
  ]);
  await recordAlertEvents(store.db, pipelineId, [{ code: 'slot_recreated', summary: 'Recreated.' }]);
  await database.query(`update tailrace.alert_events set at = at - interval '11 s'`);
  await check(6, queued, later, danger, other);
  expect(await news()).toEqual([
    'fired replica_lagging',
    'fired slot_at_risk',
    'resolved lag_growing',
    'resolved stalled',
  ]);

  await database.query(`update tailrace.alert_silences set starts_at = now() where id = '${planned.id}'`);
  await endSilence(store, id);
  const firing = [queued, later, { ...danger, severity: 'critical' }, other];
  await check(2, ...firing);
  expect(await news()).toEqual(['event slot_recreated', 'fired data_differs', 'fired table_failed']);
  await database.query('update tailrace.alert_silences set ends_at = now()');
  await check(2, ...firing);
  expect([await news(), await listSilences(store)]).toEqual([['worsened slot_at_risk'], []]);

  const incident = (await listIncidents(store)).entries.find(({ code }) => code === 'data_differs');
  expect((await readIncident(store, incident.id)).timeline.filter(({ kind }) => kind === 'silence')).toMatchObject([
    { actor: expect.stringContaining('tester'), message: 'Silenced the alert for 30 min', detail: 'Moving house' },
    { actor: null, message: 'The alert is no longer silenced or muted.' },
  ]);
  const { url } = await createShare(store, pipelineId, {});
  expect(JSON.stringify(await readSharedIncident(store, url.split('/').at(-1), incident.id))).not.toMatch(
    /tester|house/,
  );

  for (const [request, field] of [
    [{ pipelineId: 'gone' }, 'pipelineId'],
    [{ pipelineId, code: 'source_unreachable' }, 'code'],
    [{ sourceId: 'gone' }, 'sourceId'],
    [{ startsAt: '2020-01-01 10:00+02' }, 'startsAt'],
    [{ startsAt: '2999-01-01T10:00:00Z' }, 'startsAt'],
  ])
    await expect(silence(request)).rejects.toMatchObject({ body: { field } });
  await expect(endSilence(store, id)).rejects.toMatchObject({ status: 404 });
});
