import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_THRESHOLDS } from '@/lib/model/alerts/thresholds';
import { measuredMs, timeBy } from '@/lib/model/monitoring/workload';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { Outbox } from '@/lib/runner/outbox';
import { stoppedStatus, writeReportBatch } from '@/lib/store/pipelines/reports';
import { claimPipeline } from '@/lib/store/pipelines/work';
import { prune } from '@/lib/store/prune';
import { eventually } from '@/lib/testing/eventually';
import { report, tableReport } from '@/lib/testing/reports';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { startPipeline } from '../pipelines/lifecycle';
import { readLagEvidence, readTableChanges, readWorkload } from './read-workload';

test('5,000 busy tables cost a few small rows, which name the busiest and are pruned', async () => {
  const installation = await TestInstallation.open();
  const { store, database } = installation;
  const { id, sourceId } = await installation.addPipeline(await newShop());
  await startPipeline(store, id);
  const { epoch } = (await claimPipeline(store, id, null)).assignment;
  const outbox = new Outbox(epoch, stoppedStatus(null), (batch) => writeReportBatch(store, id, batch));
  const tables = Array.from({ length: 5000 }, (_, index) => tableReport(index + 1, { inserts: 1 }));
  tables[4321] = tableReport(4322, { inserts: 40_000, updates: 5000, deletes: 1 });
  const timeMs = timeBy((phase) => ({ writing: 900, decoding: 100 })[phase] ?? 0);
  outbox.addProgress(report({ tables, timeMs, publishedOids: tables.map(({ oid }) => oid) }));
  await outbox.flush();

  for (const range of ['15m', '30d']) {
    const workload = await readWorkload(store, id, range);
    expect(workload).toMatchObject({ bottleneck: 'writing', changes: { inserts: 44_999, updates: 5000, deletes: 1 } });
    expect(workload.tables[0]).toMatchObject({ name: 'table_4322', inserts: 40_000, isLowerBound: false });
    expect(workload.points[0].timeMs).toBeNull();
  }
  const changesOf = (name) => readTableChanges(store, id, { schema: 'public', name }, '1h');
  expect(await changesOf('table_4322')).toMatchObject({ changes: { updates: 5000 }, isLowerBound: false });
  expect(await changesOf('table_4999')).toMatchObject({ changes: { inserts: 0 }, isLowerBound: true });
  await expect(changesOf('missing')).rejects.toThrow('There is no such table.');
  expect(await database.value('select max(length(workload::text)) from tailrace.workload_history')).toBeLessThan(1000);

  await database.query('update tailrace.pipeline_status set has_process = true');
  const evidenceAt = (lagMs) =>
    readLagEvidence(store, [{ sourceId, lagsMs: { [mainSlotName(id)]: lagMs } }], DEFAULT_THRESHOLDS);
  expect((await evidenceAt(1000)).size).toBe(0);
  expect((await evidenceAt(600_000)).get(mainSlotName(id))).toMatchObject({ bottleneck: 'writing' });

  await prune(store.db, Date.now() + 100 * 86_400_000);
  expect(await database.value('select count(*)::int from tailrace.workload_history')).toBe(0);
});

test("a running pipeline's time is put down to a slow destination, and then to having nothing to do", async () => {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const shop = await newShop();
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(shop);
  await shop.to.query(`
    create function slowly() returns trigger language plpgsql as 'begin perform pg_sleep(1.5); return null; end';
    create trigger slowly after update on orders execute function slowly();
    alter table orders enable always trigger slowly`);
  onTestFinished(() => shop.to.query('drop function slowly cascade'));
  await shop.from.query('update orders set total = 0; delete from users where id = 1');
  const workload = await eventually(async () => {
    const read = await readWorkload(store, id, '15m');
    expect(read.changes).toEqual({ inserts: 0, updates: 100, deletes: 1 });
    expect(read.timeMs.idle).toBeGreaterThan(0);
    return read;
  });
  expect(workload.timeMs.writing).toBeGreaterThan(1400);
  expect(workload.timeMs.locked).toBe(0);
  expect(workload.tables.map(({ name }) => name)).toEqual(['orders', 'users']);
  expect(measuredMs(workload.timeMs)).toBe(
    workload.points.reduce((sum, { timeMs }) => sum + (timeMs ? measuredMs(timeMs) : 0), 0),
  );
});
