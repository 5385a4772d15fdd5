import { expect, test } from 'vitest';
import { listLogs } from '@/lib/control/monitoring/read-logs';
import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { listActivity, readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { listPipelineTables } from '@/lib/control/tables/list-tables';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { writeReportBatch } from '@/lib/store/pipelines/reports';
import { claimPipeline } from '@/lib/store/pipelines/work';
import { event, failure, report, tableReport } from '@/lib/testing/reports';
import { newShop, TestInstallation } from '@/lib/testing/test-installation';
import { MOST_WAITING_EVENTS, Outbox } from './outbox';

const RUNNING = { state: 'running', hasProcess: true, failure: null, incidentCount: 0, stream: null };

async function setUp() {
  const installation = await TestInstallation.open();
  const { store } = installation;
  const { id } = await installation.addPipeline(await newShop());
  await startPipeline(store, id);
  const link = { fault: undefined };
  const newOutbox = async () =>
    new Outbox((await claimPipeline(store, id, null)).assignment.epoch, RUNNING, async (batch) => {
      if (link.fault !== 'request lost') await writeReportBatch(store, id, batch);
      if (link.fault) throw new Error(link.fault);
    });
  return { store, id, link, newOutbox };
}

const progress = (inserts, more = {}) =>
  report({
    rowsApplied: inserts,
    tables: [tableReport(1, { inserts })],
    publishedOids: [1],
    events: [event('again')],
    ...more,
  });

test.each(['request lost', 'answer lost'])('nothing is lost or counted twice: %s', async (fault) => {
  const { store, id, link, newOutbox } = await setUp();
  const outbox = await newOutbox();
  outbox.addProgress(progress(3));
  await outbox.flush();
  link.fault = fault;
  for (const inserts of [5, 9, 10]) {
    outbox.addProgress(progress(inserts));
    await expect(outbox.flush()).rejects.toThrow(fault);
  }
  link.fault = undefined;
  await outbox.flush();
  expect((await readPipeline(store, id)).tables).toMatchObject([{ inserts: 10 }]);
  expect((await findPipeline(store.db, id)).observed.rowsApplied).toBe(10);
  expect((await listLogs(store)).entries).toMatchObject([{ message: 'again', count: 4 }]);
});

test("a replaced process's late report adds its counts and log, but no longer decides any state", async () => {
  const { store, id, newOutbox } = await setUp();
  const [old, successor] = [await newOutbox(), await newOutbox()];
  successor.addProgress(progress(2));
  await successor.flush();
  old.setStatus({ ...RUNNING, state: 'stopped', hasProcess: false });
  old.addProgress(progress(5, { tables: [tableReport(1, { inserts: 5, state: 'copying' })] }));
  await old.flush();
  expect(await readPipeline(store, id)).toMatchObject({ state: 'running', tables: [{ state: 'live', inserts: 7 }] });
  expect((await listLogs(store)).entries).toMatchObject([{ count: 2 }]);
});

test('text that Postgres cannot store does not hold up the reports', async () => {
  const { store, newOutbox } = await setUp();
  const outbox = await newOutbox();
  outbox.addEvent(event('a\0b\ud83dc 🙂'));
  await outbox.flush();
  expect((await listLogs(store)).entries).toMatchObject([{ message: 'a\ufffdb\ufffdc 🙂' }]);
});

test('takes 5,000 tables and a flood of events in one batch, and says what it dropped', async () => {
  const { store, id, newOutbox } = await setUp();
  const outbox = await newOutbox();
  const tables = Array.from({ length: 5000 }, (_, index) =>
    tableReport(index + 1, { inserts: 1, state: index === 4321 ? 'error' : 'live' }),
  );
  const events = Array.from({ length: MOST_WAITING_EVENTS + 7 }, (_, index) => event(`event ${index}`));
  outbox.addProgress(report({ tables, events, publishedOids: tables.map(({ oid }) => oid) }));
  await outbox.flush();
  expect(await listPipelineTables(store, id, { limit: 1 })).toMatchObject({
    total: 5000,
    tables: [{ name: 'table_4322' }],
  });
  expect(await listPipelineTables(store, id, { search: ' TABLE_499', state: 'live' })).toMatchObject({ total: 11 });
  expect((await listLogs(store, { level: ['warning'] })).entries).toMatchObject([{ code: 'log_overflow', count: 7 }]);
});

test('a pipeline that goes on failing is in the activity once for each cause', async () => {
  const { store, id, newOutbox } = await setUp();
  const outbox = await newOutbox();
  for (const [attempts, summary] of ['Refused.', 'Refused.', 'Full.'].entries()) {
    outbox.setStatus({ ...RUNNING, state: 'failed', failure: failure(summary, { summary, attempts }) });
    await outbox.flush();
  }
  expect((await listActivity(store, id)).entries.filter(({ kind }) => kind === 'error')).toMatchObject([
    { message: 'The pipeline failed for another reason. Full.' },
    { message: 'The pipeline failed. Refused.' },
  ]);
});
