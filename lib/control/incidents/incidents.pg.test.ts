import { expect, onTestFinished, test } from 'vitest';
import { incidentDetailSchema } from '@/lib/model/incidents/api';
import { findingKey } from '@/lib/model/monitoring/finding-identity';
import { mainSlotName, tableSyncSlotName } from '@/lib/model/pipelines/slot-names';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { prune } from '@/lib/store/prune';
import { asTester } from '@/lib/testing/actors';
import { playProcess } from '@/lib/testing/played-process';
import { failure, tableReport } from '@/lib/testing/reports';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { startReceiver } from '@/lib/testing/webhook-receiver';
import { muteAlerts, unmuteAlerts } from '../alerts/alert-settings';
import { checkAlerts } from '../alerts/check-alerts';
import { deliverNext } from '../alerts/deliver-alerts';
import { createChannel } from '../alerts/manage-channels';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { createShare, readSupportView, revokeShare } from '../support/manage-shares';
import { listIncidents, readIncident, readSharedIncident } from './read-incidents';

const DAY_MS = 86_400_000;

async function open() {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id, sourceId } = await installation.addPipeline(await newShop());
  const wording = { severity: 'warning', title: 'At risk', message: '80% is used.', nextStep: 'Start it.' };
  return {
    ...{ store, database, id, sourceId },
    finding: { ...wording, code: 'slot_at_risk', pipelineId: id, sourceId, slot: null },
    list: async (query?) => (await listIncidents(store, query)).entries,
    /** All at once, as so many runners would. */
    async check(times, ...findings) {
      const isResolved = (earlier) => !findings.some((one) => findingKey(one) === findingKey(earlier));
      const judge = async () => ({ findings, isResolved, isSlotDropped: () => false });
      await Promise.all(Array.from({ length: times }, () => checkAlerts(store, judge)));
    },
  };
}

test('racing runners with no channel record one incident, which outlives its history and its pipeline', async () => {
  const { store, database, id, sourceId, finding, list, check } = await open();
  const note = { ...finding, code: 'tables_paused', severity: 'info' };
  await check(2, finding, note);
  expect(await list()).toMatchObject([{ code: 'slot_at_risk', state: 'ongoing' }]);
  await startPipeline(store, id);
  await check(4, finding, note);
  await database.query(
    `insert into tailrace.history (source_id, slot_name, bucket_ms, at_ms, lag_ms, retained_bytes, measured_ms, source_wal_bytes, confirmed_bytes, rows_applied)
     select $1, slot, 5000, $3::bigint / 5000 * 5000, lag, 2048, 0, 0, 0, 0 from (values ($2, 42000), ('other', 99000)) v (slot, lag)`,
    [sourceId, mainSlotName(id), Date.now()],
  );
  await check(2, { ...finding, severity: 'critical', title: 'Nearly lost' });
  await check(1, finding);
  const [{ id: incidentId }, ...others] = await list({ state: 'open', pipeline: id });
  expect(others).toEqual([]);
  const { history } = incidentDetailSchema.parse(await readIncident(store, incidentId));
  expect(history.figures.points.some(({ lagMs }) => lagMs === 42_000)).toBe(true);

  await stopPipeline(store, id);
  await deletePipeline(store, id);
  await check(7);
  await prune(store.db, Date.now() + 364 * DAY_MS);
  const ended = incidentDetailSchema.parse(await readIncident(store, incidentId));
  expect(ended).toMatchObject({ state: 'ended', ending: 'deleted', severity: 'critical', title: 'Nearly lost' });
  expect(ended).toMatchObject({ pipeline: expect.any(String), isSubjectDeleted: true, history: null });
  expect(ended.peaks).toMatchObject({ lagMs: { value: 42_000 }, retainedBytes: { value: 2048 } });
  expect(ended.timeline.filter(({ kind }) => kind !== 'peak').map((one) => [one.kind, one.message])).toEqual([
    ['activity', 'Created the pipeline.'],
    ['began', 'At risk'],
    ['activity', 'Started the pipeline.'],
    ['alert', 'No alert was sent then, as there was no alert channel.'],
    ['changed', 'Nearly lost'],
    ['changed', 'At risk'],
    ['activity', 'Stopped the pipeline.'],
    ['ended', 'Deleted'],
  ]);
  expect(await list({ range: '1h', severity: 'critical', state: 'ended', search: 'lost nearly' })).toHaveLength(1);
  expect(await list({ from: '2020-01-01T00:00:00Z', to: '2020-01-02T00:00:00Z' })).toEqual([]);
  await prune(store.db, Date.now() + 366 * DAY_MS);
  expect(await list()).toEqual([]);
});

test("a table that fails for one check has an incident with its own slot's peaks, and no alert", async () => {
  const { store, database, id, sourceId, finding, list, check } = await open();
  const slot = tableSyncSlotName(id, '1');
  await startPipeline(store, id);
  const failed = tableReport(1, { state: 'error', failure: failure('No.'), slot: { name: slot, checkedInAt: null } });
  await (await playProcess(store, id)).send({ tables: [failed] });
  await database.query(
    `insert into tailrace.history (source_id, slot_name, bucket_ms, at_ms, lag_ms, retained_bytes, measured_ms, source_wal_bytes, confirmed_bytes, rows_applied)
     select $1, slot, 5000, $4::bigint / 5000 * 5000 + 5000, lag, lag, 0, 0, 0, 0 from (values ($2, 42000), ($3, 99000)) v (slot, lag)`,
    [sourceId, slot, mainSlotName(id), Date.now()],
  );
  await check(1, { ...finding, code: 'table_failed' });
  await check(6);
  const [{ id: incidentId }] = await list({ state: 'ended' });
  const incident = await readIncident(store, incidentId);
  expect(incident).toMatchObject({ ending: 'recovered', peaks: { lagMs: { value: 42_000 } }, history: { slot } });
  expect(incident.timeline.filter(({ kind }) => kind === 'alert')).toMatchObject([
    { message: 'No alert was sent, as fewer than three checks found it.' },
  ]);
});

test('alerts link to an incident that began in a mute, and support sees its own without names', async () => {
  const { store, database, id, finding, list, check } = await open();
  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const channel = await createChannel(store, { name: 'Night pager', type: 'webhook', url: receiver.url });
  const ofSource = { ...finding, code: 'source_unreachable', pipelineId: null };
  await asTester(store, () => muteAlerts(store, 30));
  await check(3, finding, ofSource, { ...ofSource, code: 'slot_at_risk', slot: 'debezium' });
  const all = await list();
  expect([all.length, (await list({ pipeline: id })).length]).toEqual([3, 2]);
  const [own, foreign] = [finding, ofSource].map((one) => all.find(({ key }) => key === findingKey(one)));

  const failures = Array.from({ length: 500 }, (_, index) => ({ kind: 'error', summary: `t${index} failed.` }));
  await recordActivity(store.db, id, ...failures);
  const share = await asTester(store, () => createShare(store, id, {}));
  await recordActivity(store.db, id, ...failures);
  await unmuteAlerts(store);
  await check(1, finding);
  while (await deliverNext(store, channel.id));
  const whole = await readIncident(store, own.id);
  expect(receiver.accepted).toMatchObject([{ incidentId: own.id, incidentUrl: whole.url }]);
  expect([whole.isAbridged, whole.timeline.length < 60]).toEqual([true, true]);
  expect(whole.timeline.filter(({ kind }) => kind === 'alert')).toMatchObject([
    { message: 'No alert was sent then, as alerts were muted.' },
    { message: 'Sent the alert.', about: 'Night pager' },
  ]);
  expect(whole.timeline.map(({ actor }) => actor)).toContain('tester');

  const secret = share.url.split('/').at(-1);
  expect(await readSupportView(store, secret, { range: '1h' })).toMatchObject({
    incidents: [{ id: own.id, source: null }],
    history: { incidents: [{ fromMs: Date.parse(own.beganAt), toMs: null, title: 'At risk' }] },
  });
  const shared = await readSharedIncident(store, secret, own.id);
  expect(shared.timeline).toHaveLength(whole.timeline.length);
  expect(JSON.stringify(shared)).not.toMatch(/tester|Night pager/);
  await expect(readSharedIncident(store, secret, foreign.id)).rejects.toMatchObject({ status: 404 });
  await revokeShare(store, id, share.id);
  await expect(readSharedIncident(store, secret, own.id)).rejects.toMatchObject({ status: 404 });

  await database.query(`update tailrace.incidents set checked_at = now() - interval '1 hour'`);
  expect(await readIncident(store, own.id)).toMatchObject({ state: 'unconfirmed' });
  await check(6);
  expect(await readIncident(store, own.id)).toMatchObject({ state: 'ended', ending: 'unobserved' });
});
