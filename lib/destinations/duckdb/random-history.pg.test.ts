// Random writes, schema changes, kills, readers and users' own columns. It runs only when given its time:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run duckdb/random-history
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DUCKDB } from '@/lib/testing/conformance/duckdb-target';
import { newTargetPipeline } from '@/lib/testing/conformance/target-pipeline';
import { commonFaults, HISTORY_TEST_OPTIONS, historyMinutes, playRandomHistories } from '@/lib/testing/random-history';

const OWN_TABLES = `select schema_name, table_name from duckdb_tables()
                    where comment like 'Replicated%' and not starts_with(table_name, '_tailrace_load_')`;

async function setUp(sql, context) {
  const pipeline = await newTargetPipeline(DUCKDB, context, sql, { ownColumns: ['mine'] });
  let reader;
  let annotated = 0;
  const faults = {
    ...commonFaults(pipeline),
    hold: async () => (reader ??= existsSync(pipeline.target.path) ? await pipeline.target.hold() : undefined),
    release: async () => (reader = await reader?.()),
    cascade: () => pipeline.cascadeNow(),
    async annotate() {
      await faults.release();
      if (!existsSync(pipeline.target.path)) return;
      annotated = await pipeline.target.alterEach(OWN_TABLES, 'add if not exists mine integer default 7');
    },
    async settle() {
      await faults.release();
      await pipeline.kill();
      pipeline.start();
      await pipeline.converge();
    },
  };
  context.onTestFinished(faults.release);
  async function check() {
    await faults.settle();
    // A needless copy would hide a faulty merge.
    const faulty = /DuckDB (could not|has\.)|fault of its own/;
    expect(pipeline.events.filter(({ message }) => faulty.test(message))).toEqual([]);
    const [[kept]] = await pipeline.target.query(`select count(*) from duckdb_columns() where column_name = 'mine'`);
    expect(Number(kept)).toBe(annotated);
  }
  return { pipeline, faults, check };
}

test.runIf(historyMinutes > 0)('a random history leaves DuckDB equal to the source', HISTORY_TEST_OPTIONS, () =>
  playRandomHistories({
    faults: ['kill', 'failpoint', 'restart', 'hold', 'hold', 'release', 'cascade', 'dawdle', 'settle', 'annotate'],
    failpoints: ['batch-written', 'table-loaded', 'copy-committed', 'cascade-written', 'cascade-committed'],
    stepsPerFault: 9,
    setUp,
  }),
);
