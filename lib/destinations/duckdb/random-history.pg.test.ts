// Random writes, schema changes, kills and readers. It runs only when given its time:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run duckdb/random-history
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DUCKDB } from '@/lib/testing/conformance/duckdb-target';
import { newTargetPipeline } from '@/lib/testing/conformance/target-pipeline';
import { SourceModel, sourceSteps } from '@/lib/testing/source-model';

const minutes = Number(process.env.RANDOM_HISTORY_MINUTES ?? 0);
const seed = Number(process.env.RANDOM_HISTORY_SEED ?? 1);

const operatorStep = fc.record({
  fault: fc.constantFrom('kill', 'failpoint', 'restart', 'hold', 'hold', 'release', 'cascade', 'dawdle', 'settle'),
  table: fc.nat(),
  failpoint: fc.constantFrom('batch-written', 'table-loaded', 'copy-committed', 'cascade-written', 'cascade-committed'),
});
const history = fc.array(fc.oneof({ weight: 9, arbitrary: sourceSteps }, { weight: 1, arbitrary: operatorStep }), {
  minLength: 80,
  maxLength: 200,
});

async function play(steps, context) {
  const model = new SourceModel();
  const pipeline = await newTargetPipeline(DUCKDB, context, model.setup());
  const writer = await pipeline.source.connect();
  let reader;
  const ensureRunning = () => pipeline.isRunning || pipeline.start();
  const actions = {
    kill: () => pipeline.kill(),
    failpoint: (_, dieAt) => (pipeline.isRunning ? pipeline.dieAt(dieAt) : pipeline.start({ dieAt })),
    restart: (name) => pipeline.restartTable(name),
    hold: async () => (reader ??= existsSync(pipeline.target.path) ? await pipeline.target.hold() : undefined),
    release: async () => (reader = await reader?.()),
    cascade: () => pipeline.cascadeNow(),
    // Long enough for the catalog to be read in between, so that changes are also met one at a time.
    dawdle: () => sleep(ensureRunning() ? 2200 : 500),
    async settle() {
      await actions.release();
      await pipeline.kill();
      pipeline.start();
      await pipeline.converge();
    },
  };
  const transcript = [];
  try {
    pipeline.start();
    for (const step of steps) {
      const name = model.tableName(step.table);
      const sql = step.fault ? undefined : model.next(step);
      transcript.push(sql ?? `-- ${step.fault} ${name} ${step.failpoint}`);
      await (sql === undefined ? actions[step.fault](name, step.failpoint) : writer.query(sql));
    }
    await actions.settle();
    // A needless copy would hide a faulty merge.
    expect(pipeline.events.filter(({ message }) => /DuckDB (could not|has\.)|fault of its own/.test(message))).toEqual(
      [],
    );
  } catch (error) {
    console.log(
      transcript.join(';\n'),
      pipeline.events.map(({ table, message }) => `${table?.name}: ${message}`).join('\n'),
    );
    throw error;
  } finally {
    await Promise.all([writer.end(), actions.release(), pipeline.kill()]);
  }
}

test.runIf(minutes > 0)(
  'a random history leaves DuckDB equal to the source',
  { timeout: (minutes + 5) * 60_000 },
  async () => {
    const property = fc.asyncProperty(history, async (steps) => {
      const cleanUps = [];
      await play(steps, { onTestFinished: (cleanUp) => cleanUps.push(cleanUp) }).finally(async () => {
        for (const cleanUp of cleanUps) await cleanUp({ task: {} });
      });
    });
    await fc.assert(property, { seed, endOnFailure: true, numRuns: 1e6, interruptAfterTimeLimit: minutes * 60_000 });
  },
);
