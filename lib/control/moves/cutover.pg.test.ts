// The state store's and the runner's part of a cutover. The test plays the pipeline's process.
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createLedger } from '@/lib/destinations/postgres/move/ledger';
import { visibleTo } from '@/lib/model/access/row-values';
import { pendingSteps, STEPS_BEFORE_DONE } from '@/lib/model/moves/cutover';
import { freezeSource, readWriteCounts } from '@/lib/postgres/freeze';
import { CutoverKeeper } from '@/lib/runner/cutover-keeper';
import { backUpStore } from '@/lib/store/backup/backup';
import { restoreStore } from '@/lib/store/backup/restore';
import { readWork } from '@/lib/store/pipelines/work';
import { eventually } from '@/lib/testing/eventually';
import { playProcess } from '@/lib/testing/played-process';
import { failure, tableReport } from '@/lib/testing/reports';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD, TestDatabase } from '@/lib/testing/test-database';
import { newShop, ORDERS, slotsOf, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { planConfig } from '../config/plan-config';
import { judgeAll } from '../monitoring/judge-all';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { restartPipeline, startPipeline, stopPipeline } from '../pipelines/lifecycle';
import { readPipeline } from '../pipelines/read-pipelines';
import { recreateSlot } from '../pipelines/recreate-slot';
import { updatePipeline } from '../pipelines/update-pipeline';
import { readSupportBundle } from '../support/read-support-bundle';
import { setTablesPaused } from '../tables/pause-tables';
import { repairTables } from '../tables/restart-tables';
import { startVerification } from '../verification/manage-verifications';
import { acknowledgeCutover, cancelCutover, readCutover, readCutoverChecklist, startCutover } from './manage-cutover';

const WRITE = 'update orders set total = total + 1 where id = 1';
const steps = pendingSteps().map((step) => (STEPS_BEFORE_DONE.includes(step.name) ? { ...step, state: 'done' } : step));
const refused = (work, code, message = /./) =>
  expect(work).rejects.toMatchObject({ status: 409, body: { code, message: expect.stringMatching(message) } });

/** It turns a reporting pipeline into a move, which spares these tests the dump. */
async function playMove(tailrace, from, id) {
  const { store, database } = tailrace;
  await database.run(`update tailrace.pipelines set purpose = 'move'`);
  const played = await playProcess(store, id);
  await played.send({});
  const until = (expected) => eventually(async () => expect(await readCutover(store.db, id)).toMatchObject(expected));
  async function freeze() {
    const cutover = await startCutover(store, id, true);
    const save = (change) => played.saveCutover({ id: cutover.id, steps, change });
    expect(await save({ kind: 'freezing', wasReadOnly: null })).toBe('saved');
    const client = await from.connect();
    await freezeSource(client, id).finally(() => client.end());
    await expect(from.query(WRITE)).rejects.toThrow('read-only');
    return save;
  }
  return { played, until, freeze };
}

async function newMove() {
  const [tailrace, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const { id } = await tailrace.addPipeline(ends);
  await startPipeline(tailrace.store, id);
  return { tailrace, store: tailrace.store, id, ...ends, ...(await playMove(tailrace, ends.from, id)) };
}

function keep(store, pipelineId, more = {}) {
  const keeper = new CutoverKeeper({ store, pipelineId, holdsLock: () => true, hasProcess: () => false, ...more });
  onTestFinished(() => keeper.stop());
  return keeper;
}

/** From another database, as the source's own may take no connections. */
function allowConnections({ settings }, isAllowed) {
  return new TestDatabase(settings.port).query(`alter database ${settings.database} allow_connections ${isAllowed}`);
}

test('a cutover begins only when it can succeed, and whatever ends the process for good ends it too', async () => {
  const { tailrace, store, id, from, to, played, until } = await newMove();
  const desired = async () => (await readWork(store.db)).pipelines[0].desired.cutover;
  const duckdb = { purpose: 'move', destination: { type: 'duckdb', database: 'shop' } };
  await expect(tailrace.addPipeline({ from, to }, duckdb)).rejects.toMatchObject({ body: { field: 'purpose' } });
  await expect(updatePipeline(store, id, { purpose: 'report' })).rejects.toMatchObject({ body: { field: 'purpose' } });
  await expect(readCutover(store.db, id)).rejects.toMatchObject({ status: 404 });

  await setTablesPaused(store, id, [ORDERS], true);
  const difference = { object: 'index public.i', state: 'blocked', summary: 'It cannot be built.' };
  const differences = [{ ...difference, detail: 'Key (ada) is duplicated.', sql: 'create unique index' }];
  const schema = { comparedAt: new Date().toISOString(), objectCount: 3, counts: { blocked: 1 }, differences };
  await played.send({ tables: [tableReport(1, { state: 'error', failure: failure('No.') })], schema }, {});
  await refused(startCutover(store, id, true), 'tables_not_live', /public.orders is paused. public.table_1 is failing/);
  const checklist = await readCutoverChecklist(store, id);
  expect(checklist).toMatchObject({ refusal: { code: 'tables_not_live' }, schema, cutover: null, verification: null });
  expect(visibleTo({ role: 'viewer' }, checklist).schema.differences).toEqual([difference]);
  await setTablesPaused(store, id, [ORDERS], false);
  await played.send({ tables: [tableReport(1, { state: 'copying' })] });

  await from.query(`alter publication p set (publish = 'insert')`);
  await refused(startCutover(store, id, true), 'left_behind_operations');
  await from.query(`alter publication p set (publish = 'insert, update, delete, truncate')`);

  const first = await startCutover(store, id, false);
  expect(await desired()).toEqual({ id: first.id, freezeSource: false });
  await startCutover(store, id, true);
  expect(await startCutover(store, id, false)).toMatchObject({ id: first.id, state: 'running', freezeSource: true });
  expect(await desired()).toEqual({ id: first.id, freezeSource: true });
  await refused(deletePipeline(store, id), 'cutover_running');
  await refused(setTablesPaused(store, id, [ORDERS], true), 'cutover_running');

  const fail = (code) => {
    played.outbox.setStatus({ ...played.outbox.status, state: 'failed', failure: failure('No.', { code }) });
    return played.send({});
  };
  await fail('process_crashed');
  await until({ state: 'running' });
  await fail('destination_unreachable');
  await until({ state: 'failed', error: { code: 'destination_unreachable' }, writesPausedMs: null });
  expect(await desired()).toBeUndefined();
  await refused(startCutover(store, id, true), 'pipeline_not_running', /failing/);

  await restartPipeline(store, id);
  const next = await playProcess(store, id);
  const second = await startCutover(store, id, true);
  const progress = (process, cutover) => process.saveCutover({ id: cutover.id, steps, change: { kind: 'progress' } });
  expect([await progress(played, second), await progress(next, first), await progress(next, second)]).toEqual([
    'refused',
    'refused',
    'saved',
  ]);
  await restartPipeline(store, id);
  await until({ state: 'failed', error: { code: 'pipeline_restarted' } });
  await startCutover(store, id, true);
  await stopPipeline(store, id);
  await until({ state: 'failed', error: { code: 'pipeline_stopped' } });
  await refused(startCutover(store, id, true), 'pipeline_not_running', /stopped/);
});

test('a cutover that fails after the freeze gives the source its writes back, or says that it cannot', async () => {
  const { tailrace, store, id, from, played, until, freeze } = await newMove();
  const save = await freeze();
  // As after a crash, when the process finds its own freeze.
  await save({ kind: 'freezing', wasReadOnly: 'on' });

  const file = join(scratchDir(), 'backup');
  await backUpStore(tailrace.database.url, file);
  const copy = await newDestinationDatabase();
  await restoreStore({ ...STORE_OPTIONS, databaseUrl: copy.url, file, mayBeOutdated: true });
  expect(await copy.query(`select state, needs_thaw, error ->> 'hint' as hint from tailrace.cutovers`)).toEqual([
    { state: 'failed', needs_thaw: false, hint: expect.stringContaining('may still be read-only') },
  ]);

  expect(await cancelCutover(store, id)).toMatchObject({ state: 'running', error: { code: 'cutover_cancelled' } });
  expect(await save({ kind: 'done', position: '0/1', quietMs: null, writeCounts: {} })).toBe('refused');
  await refused(deletePipeline(store, id), 'source_frozen');
  await refused(startCutover(store, id, true), 'source_frozen');

  await allowConnections(from, false);
  const keeper = keep(store, id, { frozenLimitMs: 0 });
  await until({
    state: 'failed',
    stillFrozen: { sql: expect.stringContaining('reset default_transaction_read_only') },
  });
  expect((await judgeAll(store)).findings).toContainEqual(
    expect.objectContaining({ code: 'source_frozen', severity: 'critical', pipelineId: id }),
  );
  await allowConnections(from, true);
  await until({ state: 'failed', stillFrozen: null, writesPausedMs: expect.any(Number) });
  await from.query(WRITE);
  keeper.stop();

  played.outbox.setStatus({ ...played.outbox.status, incidentCount: 1 });
  await played.send({});
  await freeze();
  const limiting = keep(store, id, { frozenLimitMs: 0 });
  await eventually(async () => {
    limiting.wake();
    expect(await readCutover(store.db, id)).toMatchObject({ state: 'failed', error: { code: 'cutover_too_slow' } });
  });
  await from.query(WRITE);
});

test('a cutover that is done finishes the pipeline for good, and the old database is watched', async () => {
  const [tailrace, ends] = await Promise.all([TestInstallation.open(), newShop()]);
  const [{ store }, { from, to }] = [tailrace, ends];
  const earlier = await tailrace.startRunner();
  const { id, name, sourceName } = await tailrace.addLivePipeline(ends);
  await earlier.stop();
  const { until, freeze } = await playMove(tailrace, from, id);
  const save = await freeze();
  const client = await from.connect();
  const writeCounts = await readWriteCounts(client).finally(() => client.end());
  expect(await save({ kind: 'done', position: '0/1', quietMs: null, writeCounts })).toBe('saved');
  const done = await readCutover(store.db, id);
  expect(done).toMatchObject({ state: 'done', writesPausedMs: expect.any(Number) });
  expect(done.newDatabase.database).toBe(to.settings.database);
  expect(JSON.stringify(done)).not.toContain(TEST_PASSWORD);

  for (const attempt of [
    () => startPipeline(store, id),
    () => restartPipeline(store, id),
    () => recreateSlot(store, id),
    () => repairTables(store, id, { scope: 'all' }),
    () => startVerification(store, id),
    () => updatePipeline(store, id, { start: true }),
    () => updatePipeline(store, id, { publication: 'other' }),
    () => updatePipeline(store, id, { settings: { batchWaitMs: 4321 } }),
    () => startCutover(store, id, true),
    () => cancelCutover(store, id),
  ]) {
    await refused(attempt(), 'pipeline_finished');
  }
  const item = { name, source: sourceName, publication: 'p', destination: { type: 'postgres' } };
  const plan = (more) => planConfig(store, { config: { pipelines: [{ ...item, ...more }] } });
  expect(await plan({})).toMatchObject({ steps: [], problems: [] });
  expect(await plan({ running: true })).toMatchObject({ problems: [{ message: expect.stringContaining('finished') }] });
  expect(await updatePipeline(store, id, { name: 'Moved' })).toMatchObject({ name: 'Moved', state: 'finished' });

  // No runner is up to see this write as it happens.
  await from.query(`begin read write; ${WRITE}; truncate users; create table late (n int); commit`);
  await tailrace.startRunner();
  // The second step reads the move's ledger, which this pipeline never made.
  await tailrace.until(id, {
    findings: expect.arrayContaining([
      expect.objectContaining({ code: 'cutover_step_failing', message: expect.stringContaining('foreign keys') }),
    ]),
  });
  const writer = await to.connect();
  await createLedger(writer, id).finally(() => writer.end());
  await until({
    error: null,
    state: 'done',
    steps: steps.map(({ name }) => ({ name, state: 'done' })),
    lateWrites: { firstTables: ['public.late', 'public.orders', 'public.users'] },
  });
  await eventually(async () => expect(await slotsOf(from)).toEqual([]));
  expect((await judgeAll(store)).findings).toContainEqual(
    expect.objectContaining({ code: 'old_database_written', message: expect.stringContaining('public.orders') }),
  );

  await acknowledgeCutover(store, id);
  expect(await readPipeline(store, id)).toMatchObject({ state: 'finished', error: null, findings: [], caughtUp: null });
  expect((await readSupportBundle(store, id)).pipeline).toMatchObject({ purpose: 'move', cutover: { state: 'done' } });
  expect(await tailrace.database.query('select from tailrace.cdc_ingests')).toEqual([]);

  await allowConnections(from, false);
  await new TestDatabase(from.settings.port).query(
    'select pg_terminate_backend(pid) from pg_stat_activity where datname = $1',
    [from.settings.database],
  );
  await eventually(async () =>
    expect((await judgeAll(store)).findings).toMatchObject([{ code: 'source_unreachable', severity: 'info' }]),
  );
  expect(await deletePipeline(store, id)).toEqual({ leftover: false });
});
