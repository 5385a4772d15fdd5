import { expect, test } from 'vitest';
import { prune } from '@/lib/store/prune';
import { beginDueVerifications } from '@/lib/store/verification/schedules';
import { VERIFICATION_LIMITS } from '@/lib/store/verification/verifications';
import { eventually } from '@/lib/testing/eventually';
import { playProcess } from '@/lib/testing/played-process';
import { failure, tableReport } from '@/lib/testing/reports';
import { newShop, ORDERS, processesOf, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { listActivity, readPipelineSummary } from '../pipelines/read-pipelines';
import { updatePipeline } from '../pipelines/update-pipeline';
import { readSupportBundle } from '../support/read-support-bundle';
import { restartTables } from '../tables/restart-tables';
import {
  cancelVerification,
  listDifferentTables,
  listVerifications,
  readVerification,
  startVerification,
} from './manage-verifications';
import { readVerificationSchedule, scheduleVerification } from './schedule-verification';

const codes = async (store, id) => (await readPipelineSummary(store, id)).findings.map(({ code }) => code);
const activity = async (store, id) => (await listActivity(store, id)).entries.map(({ message }) => message);

test('a table holds new changes only once a restart has emptied it, which resolves no difference', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(ends);
  await ends.to.query(`update users set name = 'x' where id = 7`);
  const run = await startVerification(store, id);
  await eventually(async () => expect((await readVerification(store, id, run.id)).state).toBe('done'));
  await updatePipeline(store, id, { settings: { initialSync: { mode: 'only', tables: [ORDERS] } } });
  expect((await installation.untilLive(id)).tables).toMatchObject([{ inInitialSync: true }, { inInitialSync: true }]);

  await restartTables(store, id, { scope: 'tables', tables: [USERS] });
  expect((await installation.untilLive(id)).tables).toMatchObject([{ inInitialSync: true }, { inInitialSync: false }]);
  expect((await readVerification(store, id, run.id)).tables[0]).toMatchObject({
    ...USERS,
    isMended: false,
    isEmptied: true,
  });
});

test('a difference is a finding until its table is verified equal or copied again', async () => {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  await installation.startRunner();
  const { id } = await installation.addLivePipeline(ends);
  const processes = processesOf(id);
  const untilDone = (run) =>
    eventually(async () => {
      const verification = await readVerification(store, id, run.id);
      expect(verification.state).toBe('done');
      return verification;
    });

  await ends.to.query(`insert into orders values (987654321, 1); update users set name = 'x' where id = 7`);
  const [first, twin] = await Promise.all([1, 2].map(() => startVerification(store, id)));
  expect(twin.id).toBe(first.id);
  expect(await untilDone(first)).toMatchObject({
    counts: { different: 2, equal: 0, skipped: 0 },
    tables: [
      { ...ORDERS, sourceRows: 100, destinationRows: 101, examples: [{ key: '(987654321)', kind: 'extra' }] },
      { ...USERS, result: 'different', examples: [{ key: '(7)', kind: 'changed' }], isMended: false },
    ],
  });
  const bundle = await readSupportBundle(store, id);
  expect(bundle.pipeline.findings).toMatchObject([{ code: 'data_differs', title: '2 tables differ from the source' }]);
  expect(JSON.stringify(bundle)).not.toContain('987654321');

  await ends.to.query(`update users set name = 'user 7' where id = 7`);
  await scheduleVerification(store, id, { everyHours: 24 });
  await installation.database.query(`update tailrace.verification_schedules set next_at = now() - interval '49 hours'`);
  await Promise.all([beginDueVerifications(store), beginDueVerifications(store)]);
  const runs = await listVerifications(store, id);
  expect(runs.map(({ startedBy }) => startedBy)).toEqual([null, 'Tailrace']);
  expect((await untilDone(runs[0])).counts).toEqual({ different: 1, equal: 1, skipped: 0 });
  const { nextAt } = await readVerificationSchedule(store, id);
  expect(Math.round((Date.parse(nextAt) - Date.now()) / 3_600_000)).toBe(23);
  expect(processesOf(id)).toEqual(processes);
  expect(await listDifferentTables(store, id)).toEqual([ORDERS]);

  await restartTables(store, id, { scope: 'tables', tables: [ORDERS] });
  expect(await listDifferentTables(store, id)).toEqual([]);
  expect(await codes(store, id)).toEqual(['data_differs']);
  await installation.until(id, { findings: [] });
  expect(await ends.to.value('select count(*)::int from orders')).toBe(100);
  expect((await readVerification(store, id, first.id)).tables).toMatchObject([{ isMended: true }, { isMended: true }]);
  expect(await activity(store, id)).toEqual(
    expect.arrayContaining([
      'A scheduled verification started.',
      'The verification of 2 tables finished: 1 different, 1 equal.',
    ]),
  );
});

/** A pipeline whose process is played by the test. */
async function played() {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  const { id } = await installation.addPipeline(ends);
  const stopped = await startVerification(store, id).catch((error) => error);
  await startPipeline(store, id);
  return { store, id, stopped, ...(await playProcess(store, id)) };
}
const verdict = (oid, result = 'equal', examples = []) => {
  return {
    oid,
    schema: 'public',
    name: `table_${oid}`,
    result,
    reason: null,
    sourceRows: 1,
    destinationRows: 1,
    examples,
  };
};
const progress = ({ id }, tables, more = {}) => ({
  verification: { id, state: 'running', error: null, lsn: '0/1', progress: 0.5, tables, ...more },
});

test('keeps every verdict of 5,000 tables, at whichever position it was reached', async () => {
  const { store, id, send } = await played();
  const oids = Array.from({ length: 5000 }, (_, index) => index + 1);
  await send({ tables: oids.map((oid) => tableReport(oid)), publishedOids: oids });
  const run = await startVerification(store, id);
  const huge = verdict(4321, 'different', [{ key: `x${'😀'.repeat(9000)}`, kind: 'extra' }]);
  const verdicts = oids.map((oid) => (oid === huge.oid ? huge : verdict(oid)));
  await send(progress(run, verdicts.slice(0, 1000), { lsn: '0/0' }));
  await send(
    progress(run, verdicts.slice(1000, 2000)),
    progress(run, verdicts.slice(2000), { lsn: '0/2', state: 'done', progress: 1 }),
  );
  const page = await readVerification(store, id, run.id, { limit: 50 });
  expect(page).toMatchObject({ state: 'done', lsn: '0/2', total: 5000, counts: { different: 1, equal: 4999 } });
  expect([page.tables.length, page.tables[0].name, page.tables[0].examples[0].key.length]).toEqual([
    50,
    'table_4321',
    301,
  ]);
  expect(await readVerification(store, id, run.id, { search: ' TABLE_499', result: 'equal' })).toMatchObject({
    total: 11,
  });

  const next = await startVerification(store, id);
  await send(progress(next, [verdict(4321, 'skipped')], { state: 'done' }));
  expect(await codes(store, id)).toEqual(['data_differs']);
  await send({ tables: [tableReport(4321, { lastCopy: { sizeBytes: 1, durationMs: 1 } })] });
  expect(await codes(store, id)).toEqual([]);
});

test('says truthfully how a verification ended', async () => {
  const { store, id, stopped, outbox, send } = await played();
  expect(stopped).toMatchObject({ status: 409, message: 'The pipeline is stopped. Start it to verify its data.' });

  const cancelled = await startVerification(store, id);
  await send(progress(cancelled, [verdict(1)]));
  await cancelVerification(store, id, cancelled.id);
  const interrupted = await startVerification(store, id);
  await send(progress(cancelled, [verdict(2)], { state: 'done' }));
  expect(await cancelVerification(store, id, cancelled.id)).toMatchObject({
    state: 'cancelled',
    counts: { equal: 1 },
  });

  const running = outbox.status;
  outbox.setStatus({ ...running, state: 'failed', failure: failure('Lost.', { nextRetryAt: null }) });
  await send();
  expect(await readVerification(store, id, interrupted.id)).toMatchObject({
    state: 'failed',
    error: { code: 'pipeline_failed' },
  });
  await expect(startVerification(store, id)).rejects.toMatchObject({ status: 409 });
  outbox.setStatus(running);
  await send();

  for (let count = 0; count < VERIFICATION_LIMITS.perPipeline; count++) {
    await cancelVerification(store, id, (await startVerification(store, id)).id);
  }
  const last = await startVerification(store, id);
  await stopPipeline(store, id);
  await prune(store.db, Date.now());
  expect(await readVerification(store, id, last.id)).toMatchObject({
    state: 'failed',
    error: { code: 'pipeline_stopped' },
  });
  await expect(readVerification(store, id, cancelled.id)).rejects.toMatchObject({ status: 404 });
});
