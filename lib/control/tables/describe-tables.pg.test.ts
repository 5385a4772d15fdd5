import { expect, test } from 'vitest';
import { stoppedStatus } from '@/lib/store/pipelines/reports';
import { selectTables } from '@/lib/store/tables/tables';
import { playProcess } from '@/lib/testing/played-process';
import { failure, runningLoad, tableReport } from '@/lib/testing/reports';
import { newShop, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { readPipelineSummary } from '../pipelines/read-pipelines';
import { readSupportBundle } from '../support/read-support-bundle';
import { readVerification, startVerification } from '../verification/manage-verifications';
import { estimateRestart } from './estimate-restart';
import { listPipelineTables } from './list-tables';
import { setTablesPaused } from './pause-tables';
import { repairTables, restartTables } from './restart-tables';

const DIFFERENCES = { added: 1, changed: 2, removed: 3, kept: 0 };
const REPAIR = runningLoad({ method: 'repair', differences: DIFFERENCES });
const LAST_REPAIR = {
  ...DIFFERENCES,
  rowsCompared: 9,
  bytesSent: 8,
  durationMs: 7,
  finishedAt: '2020-01-01T00:00:00.000Z',
};

async function open() {
  const [installation, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { store } = installation;
  const { id } = await installation.addPipeline(ends);
  const records = await selectTables(store.db, id);
  const reportOf = (name, more) => ({ ...tableReport(records.find((one) => one.name === name).oid, more), name });
  return {
    ...{ store, id, ends, database: installation.database },
    async start() {
      await startPipeline(store, id);
      const { outbox, send } = await playProcess(store, id);
      return {
        outbox,
        send,
        tell: (users, orders) => send({ tables: [reportOf('users', users), reportOf('orders', orders)] }),
      };
    },
    users: async () => (await listPipelineTables(store, id, { search: 'users' })).tables[0],
    findings: async () => (await readPipelineSummary(store, id)).findings,
  };
}

test('a repair keeps its figures through a failure, a pause and a stop, and its result outlives the process', async () => {
  const { store, id, database, start, users, findings } = await open();
  const first = await start();
  const repairing = { state: 'copying', phase: 'backfilling', copy: { ...REPAIR, cursor: 'A ROW VALUE' } };
  await first.tell(repairing);
  await database.query(`update tailrace.pipeline_tables set pace = pace || '{"rows": 500, "ms": 5000}'`);
  expect((await users()).copy).toEqual({ ...REPAIR, rowsPerSecond: 100, remainingMs: 7500 });
  expect(await readPipelineSummary(store, id)).toMatchObject({ tableCounts: { copying: 1 }, repairingCount: 1 });
  expect(JSON.stringify(await readSupportBundle(store, id))).not.toContain('A ROW VALUE');

  const waiting = { ...REPAIR, rowsPerSecond: null, remainingMs: null };
  await first.tell({ ...repairing, state: 'error', failure: failure('Cut.') });
  expect(await users()).toMatchObject({ state: 'error', copy: waiting });
  await setTablesPaused(store, id, [USERS], true);
  await first.tell({ ...repairing, state: 'paused' });
  expect(await users()).toMatchObject({ state: 'paused', copy: waiting });
  expect(await findings()).toMatchObject([{ message: 'Its rows at the destination are not being updated.' }]);
  await setTablesPaused(store, id, [USERS], false);
  await stopPipeline(store, id);
  first.outbox.setStatus(stoppedStatus(null));
  await first.tell(repairing);
  expect((await users()).copy).toEqual(waiting);

  const second = await start();
  await second.tell(repairing);
  expect((await users()).copy).toMatchObject({ rowsPerSecond: 100 });
  await second.tell({ lastRepair: LAST_REPAIR });
  await (await start()).tell();
  expect((await readSupportBundle(store, id, { range: '24h', search: 'users' })).tables).toMatchObject([
    { state: 'live', copy: null, lastRepair: LAST_REPAIR, isRepairable: true },
  ]);
});

test('a verdict shows the repair of its table, whose end resolves the difference', async () => {
  const { store, id, start, findings } = await open();
  const { tell, send } = await start();
  await tell();
  const run = await startVerification(store, id);
  const [, { oid }] = await selectTables(store.db, id);
  const tables = [{ ...USERS, oid, result: 'different', reason: null, examples: [] }];
  await send({ verification: { id: run.id, state: 'done', error: null, lsn: '0/1', progress: 1, tables } });
  const verdict = async () => (await readVerification(store, id, run.id)).tables[0];
  expect(await verdict()).toMatchObject({ mending: null, repair: null });
  await tell({ state: 'copying', phase: 'backfilling', copy: REPAIR, lastRepair: LAST_REPAIR });
  expect(await verdict()).toMatchObject({ mending: { state: 'copying', copy: REPAIR }, repair: null });
  const repair = { ...LAST_REPAIR, finishedAt: new Date(Date.now() + 1000).toISOString() };
  await tell({ lastRepair: repair });
  expect(await verdict()).toMatchObject({ isMended: true, mending: null, repair });
  expect(await findings()).toEqual([]);
});

test('an estimate says which way each table will go, and a request shows at once', async () => {
  const { store, id, ends, start, users } = await open();
  await (await start()).tell({}, { state: 'copying', isRepairable: false, copy: runningLoad() });
  const estimate = (method) => estimateRestart(store, id, { scope: 'all' }, method);
  expect(await estimate('repair')).toMatchObject({
    tables: [{ method: 'copy' }, { ...USERS, method: 'repair' }],
    interruptedCopies: [],
    publishesDeletes: true,
  });
  await ends.from.query(
    `alter publication ${(await readPipelineSummary(store, id)).publication} set (publish = 'insert')`,
  );
  expect(await estimate('copy')).toMatchObject({
    compareBytes: 0,
    interruptedCopies: [{ name: 'orders' }],
    publishesDeletes: false,
  });

  await repairTables(store, id, { scope: 'tables', tables: [USERS] });
  expect((await listPipelineTables(store, id, { state: 'queued' })).tables).toMatchObject([USERS]);
  await restartTables(store, id, { scope: 'tables', tables: [USERS] });
  expect(await users()).toMatchObject({ state: 'restarting', isRepairable: false });
});

test('a third start and an old snapshot are findings, and the snapshot ends with its process', async () => {
  const { store, id, start, findings } = await open();
  const { tell } = await start();
  const reading = (loadStarts, seconds) => {
    const snapshotSince = new Date(Date.now() - seconds * 1000).toISOString();
    return {
      state: 'copying',
      phase: 'backfilling',
      copy: runningLoad({ resumes: 'never' }),
      loadStarts,
      snapshotSince,
    };
  };
  await tell(reading(2, 0));
  expect(await findings()).toEqual([]);
  await tell(reading(3, 50), reading(1, 0));
  expect(await findings()).toMatchObject([
    { code: 'copy_starting_over', message: expect.stringContaining('of public.users has had to start over') },
    { code: 'snapshot_held', message: expect.stringMatching(/^public.users has no usable key/) },
  ]);
  await (await playProcess(store, id)).send({ rowsApplied: 1 });
  expect(await findings()).toMatchObject([{ code: 'copy_starting_over' }]);
});
