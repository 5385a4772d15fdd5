// Random writes, schema changes, kills, interrupted copies and repairs, readers, and users' own columns and rows.
// It runs only when given its time:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run duckdb/random-history
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FAILPOINTS } from '@/lib/engine/contract/failpoint';
import { DUCKDB } from '@/lib/testing/conformance/duckdb-target';
import { newTargetPipeline } from '@/lib/testing/conformance/target-pipeline';
import {
  commonFaults,
  HISTORY_TEST_OPTIONS,
  historyMinutes,
  LOAD_FAULTS,
  playRandomHistories,
} from '@/lib/testing/random-history';

const OWN_TABLES = `select schema_name, table_name from duckdb_tables()
                    where comment like 'Replicated%' and not starts_with(table_name, '_tailrace_load_')`;

async function setUp(sql, context, options) {
  const pipeline = await newTargetPipeline(DUCKDB, context, sql, { ...options, ownColumns: ['mine'] });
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
    async damage(name, _, pick) {
      // Only once it is settled is the file's table of that name sure to be the one that is put right.
      await faults.settle();
      const placed = pipeline.table(name)!.rules?.as ?? pipeline.table(name)!;
      const table = `"${placed.schema}"."${placed.name}"`;
      await pipeline.target.query(`delete from ${table} t where hash(t) % 4 = 0;
        insert into ${table} from ${table} t where hash(t) % 4 = 1; insert into ${table} default values`);
      await faults[['restart', 'repair', 'partRepair'][pick % 3]](name, _, pick >> 2);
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
    faults: [
      ...'kill failpoint failpoint hold hold release cascade dawdle settle annotate damage'.split(' '),
      ...LOAD_FAULTS,
    ],
    failpoints: [...FAILPOINTS, ...Array.from({ length: 4 }, () => ['cascade-written', 'cascade-committed']).flat()],
    stepsPerFault: 6,
    setUp,
  }),
);
