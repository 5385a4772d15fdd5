import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { stagingPath } from '@/lib/destinations/duckdb/paths';
import { startRunner } from '@/lib/runner/runner';
import { DuckdbTarget } from '@/lib/testing/conformance/duckdb-target';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { newShop, pipelineProcessPath, processesOf, TestInstallation } from '@/lib/testing/test-installation';
import { listIngests } from '../monitoring/list-ingests';
import { cascadeNow } from './cascade-now';
import { deletePipeline } from './delete-pipeline';
import { startPipeline, stopPipeline } from './lifecycle';
import { runPreflight } from './preflight/run-preflight';
import { updatePipeline } from './update-pipeline';

const destination = { type: 'duckdb', database: 'shop' } as const;

async function liveDuckdb() {
  const [installation, shop] = [await TestInstallation.open(), await newShop()];
  const runner = await installation.startRunner();
  const pipeline = await installation.addLivePipeline(shop, { destination });
  const file = new DuckdbTarget(installation.store.dataDir);
  const untilOrders = (count: number) =>
    eventually(async () =>
      expect(await file.query('select count(*)::int from public.orders', 'READ_ONLY')).toEqual([[count]]),
    );
  await untilOrders(100);
  return { installation, store: installation.store, shop, runner, pipeline, file, untilOrders };
}

test('a DuckDB pipeline fills every cascade column, says when intake pauses, and leaves only its rows when deleted', async () => {
  const { installation, store, shop, pipeline, file, untilOrders } = await liveDuckdb();
  const { id } = pipeline;
  expect(pipeline).toMatchObject({ destination: { path: file.path }, settings: { batchWaitMs: 1000 } });
  const untilIngest = (expected: object) =>
    eventually(async () =>
      expect((await listIngests(store, {})).find((row) => row.table_name === 'orders')).toMatchObject(expected),
    );
  const merged = {
    last_cascade_time: expect.any(String),
    cascade_lag_ms: expect.any(Number),
    last_cascade_error: null,
  };
  await untilIngest({
    ...merged,
    database_name: 'shop',
    schema_name: 'public',
    cascade_count: 1,
    cascade_leftover_tablets: 0,
  });
  const { checks } = await runPreflight(store, await installation.request(shop, { destination }));
  expect(checks).toContainEqual(
    expect.objectContaining({ code: 'destination_tables_taken', fix: expect.stringContaining('another database') }),
  );

  const release = await file.hold();
  onTestFinished(release);
  await updatePipeline(store, id, { destination: { type: 'duckdb', maxStagedBytes: 2 ** 20 } });
  await shop.from.query(`insert into orders select n, n, repeat('x', 1000) from generate_series(101, 2000) n`);
  await untilIngest({
    last_cascade_error: expect.stringContaining('waiting'),
    cascade_leftover_tablets: 1,
    last_error: null,
  });
  await shop.from.query('insert into orders values (0)');
  await installation.until(id, { findings: [{ code: 'intake_paused' }], cascade: { isIntakePaused: true } });
  await release();
  await cascadeNow(store, id);
  await untilOrders(2001);
  await installation.until(id, { findings: [], cascade: { isRequested: false, stagedBatches: 0 } });

  await stopPipeline(store, id);
  await untilIngest({ ...merged, cascade_count: null });
  await expect(cascadeNow(store, id)).rejects.toThrow('The pipeline is stopped.');
  await deletePipeline(store, id);
  await eventually(async () =>
    expect(await file.query('select count(comment)::int from duckdb_tables()', 'READ_ONLY')).toEqual([[0]]),
  );
  expect(existsSync(stagingPath(file.settings, id))).toBe(false);
  await untilOrders(2001);
});

test('a DuckDB pipeline waits for the runner that has its files', async () => {
  const { installation, store, shop, runner, pipeline, untilOrders } = await liveDuckdb();
  await runner.stop();
  const other = await installation.addPipeline(await newShop());
  await startPipeline(store, other.id);
  const elsewhere = await startRunner({
    store: { ...store, dataDir: scratchDir() },
    pipelineProcessPath: pipelineProcessPath(),
  });
  onTestFinished(() => elsewhere.stop());
  await installation.untilLive(other.id);
  expect(processesOf(pipeline.id)).toEqual([]);

  await installation.startRunner();
  await shop.from.query('insert into orders values (0)');
  await untilOrders(101);
});
