import { eq } from 'drizzle-orm';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { gatherReadings } from '@/lib/control/monitoring/metrics/gather-readings';
import { writeMetrics } from '@/lib/control/monitoring/metrics/write-metrics';
import { stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { runPreflight } from '@/lib/control/pipelines/preflight/run-preflight';
import { listActivity, readPipeline } from '@/lib/control/pipelines/read-pipelines';
import { recreateSlot } from '@/lib/control/pipelines/recreate-slot';
import { updatePipeline } from '@/lib/control/pipelines/update-pipeline';
import { setTablesPaused } from '@/lib/control/tables/pause-tables';
import { SourceProbe } from '@/lib/postgres/monitoring/source-probe';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { pipelineStatus, pipelineTables } from '@/lib/store/schema/observed';
import { unsealConnection } from '@/lib/store/sources/sealed-connection';
import { findSource } from '@/lib/store/sources/sources';
import { recordAutoBudget, recordDrop } from '@/lib/store/wal-budget/records';
import { expectSameRows } from '@/lib/testing/compare-databases';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { newShop, processesOf, slotsOf, TestInstallation, USERS } from '@/lib/testing/test-installation';
import { WalGuard } from './wal-guard';

const MB = 1024 ** 2;
const REASON = expect.stringContaining('past the WAL budget of 16 MB');

let server;
beforeAll(async () => void (server = await startPostgresServer({ walSegmentMb: 1 })));
afterAll(() => server.destroy());

async function liveShop(settings) {
  const [installation, shop] = [await TestInstallation.open(), await newShop({ from: await server.newDatabase() })];
  const runner = await installation.startRunner();
  const { id, sourceId, slot } = await installation.addLivePipeline(shop, { settings });
  const { store } = installation;
  const source = await findSource(store.db, sourceId);
  const probe = new SourceProbe(unsealConnection(store, source), 10_000);
  onTestFinished(() => probe.close());
  /** A guard beside the runner's own, to which real readings come with a clock that runs fast. */
  const watchFor = async (seconds, { holdsLock = () => true, eachTime } = {}) => {
    const guard = new WalGuard(store, holdsLock);
    for (let second = 0; second <= seconds; second += 10) {
      await eachTime?.(second);
      await guard.look(source, { ...(await probe.read()), atMs: Date.now() + second * 1000 }, []);
    }
    await guard.stop();
  };
  const writeWal = (megabytes) =>
    shop.from
      .query(`select pg_logical_emit_message(false, 'filler', repeat('x', ${MB})) from generate_series(1, ${megabytes});
      select pg_switch_wal()`);
  const setBudget = (maxWalBytes) => updatePipeline(store, id, { settings: { maxWalBytes } });
  const drops = async () =>
    (await listActivity(store, id)).entries.filter(({ message }) => /was dropped to/.test(message));
  return { installation, store, runner, id, sourceId, main: slot.name, watchFor, writeWal, setBudget, drops, ...shop };
}

test("a stopped pipeline's slot is dropped past its budget and no sooner, and Recreate slot repairs it", async () => {
  const shop = await liveShop({});
  const { installation, store, runner, id, sourceId, main, from, to, watchFor, writeWal, setBudget, drops } = shop;
  await installation.until(id, { walBudget: { bytes: 8192 * MB, basis: 'minimum', isEnforced: true, slot: main } });
  await stopPipeline(store, id);
  await installation.until(id, { state: 'stopped', slot: { connected: false } });
  await runner.stop();
  await from.query(`select pg_create_logical_replication_slot('tailrace_another_main', 'pgoutput')`);
  await from.query('delete from orders where id = 1');
  await writeWal(20);

  // A measurement that has become too low is taken again before anything is dropped.
  await recordAutoBudget(store.db, id, { bytes: 16 * MB, basis: 'database', obstacles: [] });
  await from.query(`alter publication p set (publish = 'insert, update')`);
  await watchFor(60);
  const hindered = { bytes: 8192 * MB, isEnforced: false, obstacles: [{ code: 'operations_omitted' }] };
  await installation.until(id, { walBudget: hindered });
  const request = { ...(await installation.request(shop, { sourceId })), pipelineId: id };
  expect((await runPreflight(store, request)).walBudget).toMatchObject({ chosen: hindered, needsFigure: true });
  await from.query(`alter publication p set (publish = 'insert, update, delete, truncate')`);

  await setBudget(16 * MB);
  const atRisk = { code: 'slot_at_risk', severity: 'critical', message: REASON, raiseBudgetToBytes: 128 * MB };
  await installation.until(id, { slot: { walRetentionRemainingBytes: 'unlimited' }, findings: [atRisk] });
  expect(await writeMetrics(await gatherReadings(store))).toMatch(/^tailrace_pipeline_wal_budget_bytes.* 16777216$/m);
  await watchFor(60, { holdsLock: () => false });
  await setBudget(128 * MB);
  await watchFor(60);
  expect(await slotsOf(from)).toHaveLength(2);
  expect((await findPipeline(store.db, id)).observed.autoBudget).toBeNull();

  await setBudget(16 * MB);
  await watchFor(20);
  expect(await slotsOf(from)).toEqual(['tailrace_another_main']);
  await from.query(`select pg_drop_replication_slot('tailrace_another_main')`);
  const lost = {
    slot: { status: 'lost' },
    error: { message: REASON },
    findings: [{ code: 'slot_lost', message: REASON }],
  };
  await installation.until(id, lost);
  expect(await drops()).toHaveLength(1);

  // This is what a crash just after the drop leaves, and Patroni then makes a slot of the same name.
  const record = await findPipeline(store.db, id);
  await recordDrop(store.db, record, main, { ...record.observed.droppedSlots[0], isConfirmed: false });
  await from.query(`select pg_create_logical_replication_slot($1, 'pgoutput')`, [main]);
  await watchFor(0);
  expect(await drops()).toHaveLength(2);
  expect(await readPipeline(store, id)).toMatchObject(lost);

  await recreateSlot(store, id);
  await installation.startRunner();
  await installation.untilLive(id);
  await eventually(() => expectSameRows(from, to));
  expect((await findPipeline(store.db, id)).observed.droppedSlots).toEqual([]);
});

test("of a running pipeline, a caught-up slot is kept, and a paused table's or a stuck one is dropped", async () => {
  const { installation, store, id, main, from, to, watchFor, writeWal, drops } = await liveShop({
    maxWalBytes: 16 * MB,
  });
  await setTablesPaused(store, id, [USERS], true);
  await installation.until(id, { tables: [{ state: 'paused', slot: { connected: false } }, {}] });
  const writer = await from.connect();
  onTestFinished(() => writer.end());
  await writer.query('begin; insert into orders values (500, 1)');
  await from.query(`update users set name = 'missed'`);
  await writeWal(20);
  const waitingSql = `select (pg_current_wal_lsn() - confirmed_flush_lsn)::int from pg_replication_slots where slot_name = '${main}'`;
  await eventually(async () => expect(await from.value(waitingSql)).toBe(0));
  await watchFor(130);
  expect(await slotsOf(from)).toEqual([main]);
  const { findings } = await installation.until(id, {
    tables: [{ state: 'paused', needsCopy: true }, { needsCopy: false }],
  });
  expect(findings).toContainEqual(expect.objectContaining({ code: 'slot_lost', severity: 'warning', message: REASON }));
  expect((await drops())[0].message).toContain('A repair is needed for public.users.');
  await writer.query('commit');
  await setTablesPaused(store, id, [USERS], false);
  await installation.untilLive(id);
  await eventually(() => expectSameRows(from, to));

  // A frozen process stays connected, and these rows fill its socket, so that its WAL sender is stuck too.
  const [pid] = processesOf(id);
  process.kill(pid, 'SIGSTOP');
  try {
    await from.query(`insert into orders select n, n, repeat('x', 1500) from generate_series(1000, 13000) n`);
    await from.query('delete from orders where id >= 1000 or id = 1');
    await watchFor(140);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  expect(await slotsOf(from)).toEqual([]);
  await installation.until(id, {
    state: 'failed',
    error: { code: 'slot_lost', message: REASON },
    findings: [{ code: 'slot_lost', message: REASON }],
  });
  await recreateSlot(store, id);
  await installation.untilLive(id);
  await eventually(() => expectSameRows(from, to));
});

test('a copy that advances keeps its own slot and the main one', async () => {
  const { installation, store, runner, id, main, from, watchFor, writeWal } = await liveShop({ maxWalBytes: 16 * MB });
  await setTablesPaused(store, id, [USERS], true);
  await installation.until(id, { tables: [{ state: 'paused', slot: { connected: false } }, {}] });
  await runner.stop();
  await writeWal(20);
  // With no engine reading either slot, these reports of a copy are the only sign of progress.
  await store.db.update(pipelineStatus).set({ hasProcess: true });
  const reportRows = (rowsCopied) =>
    store.db
      .update(pipelineTables)
      .set({ state: 'copying', copy: { rowsCopied, rowsEstimated: 1e6, bytesCopied: 0, resumes: 'anywhere' } })
      .where(eq(pipelineTables.name, USERS.name));
  await watchFor(140, { eachTime: reportRows });
  expect(await slotsOf(from)).toEqual([main, expect.stringContaining('sync')]);
  await watchFor(140);
  expect(await slotsOf(from)).toEqual([]);
});
