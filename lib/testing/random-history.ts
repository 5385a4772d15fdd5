import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { SourceModel, sourceSteps } from './source-model';
import type { TestPipeline } from './test-pipeline';

export const historyMinutes = Number(process.env.RANDOM_HISTORY_MINUTES ?? 0);
export const HISTORY_TEST_OPTIONS = { timeout: (historyMinutes + 5) * 60_000 };
const seed = Number(process.env.RANDOM_HISTORY_SEED ?? 1);

type Fault = (tableName: string, failpoint: string) => unknown;

interface Stage {
  pipeline: TestPipeline;
  faults: Record<string, Fault>;
  /** Ends the faults, and fails unless all is well. */
  check: () => Promise<void>;
}

interface Plot {
  /** Names of faults. One that is repeated comes more often. */
  faults: string[];
  failpoints: readonly string[];
  stepsPerFault: number;
  /** `context` stands in for the test's, so that each history is cleaned up before the next. */
  setUp: (sql: string, context) => Promise<Stage>;
}

/** The engine's state after a fault is part of what is random, so a fault that finds its moment gone does nothing. */
export function commonFaults(pipeline: TestPipeline): Record<string, Fault> {
  const start = () => pipeline.isRunning || pipeline.start();
  return {
    start,
    stop: () => pipeline.stop(),
    kill: () => pipeline.kill(),
    failpoint: (_, dieAt) => (pipeline.isRunning ? pipeline.dieAt(dieAt) : pipeline.start({ dieAt })),
    restart: (name) => pipeline.restartTable(name),
    // Long enough for the catalog to be read in between, so that changes are also met one at a time.
    dawdle: () => sleep(start() ? 2200 : 500),
  };
}

async function play(steps, setUp: Plot['setUp']): Promise<void> {
  const model = new SourceModel();
  const cleanUps = [];
  const { pipeline, faults, check } = await setUp(model.setup(), { onTestFinished: (one) => cleanUps.push(one) });
  const writer = await pipeline.source.connect();
  const transcript = [];
  let state = 'fail';
  try {
    pipeline.start();
    for (const step of steps) {
      const name = model.tableName(step.table);
      const sql = step.fault ? undefined : model.next(step);
      transcript.push(sql ?? `-- ${step.fault} ${name} ${step.failpoint}`);
      await (sql === undefined ? faults[step.fault](name, step.failpoint) : writer.query(sql));
    }
    await check();
    state = 'pass';
  } finally {
    if (state === 'fail') console.log(transcript.join(';\n'));
    await writer.end();
    for (const cleanUp of cleanUps.reverse()) await cleanUp({ task: { result: { state } } });
  }
}

/** Mixes random writes and schema changes with faults: two histories, or as many as fit in RANDOM_HISTORY_MINUTES. */
export async function playRandomHistories({ faults, failpoints, stepsPerFault, setUp }: Plot): Promise<void> {
  const fault = fc.record({
    fault: fc.constantFrom(...faults),
    table: fc.nat(),
    failpoint: fc.constantFrom(...failpoints),
  });
  const step = fc.oneof({ weight: stepsPerFault, arbitrary: sourceSteps }, { weight: 1, arbitrary: fault });
  let played = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 80, maxLength: 200 }), async (steps) => {
    await play(steps, setUp);
    played++;
  });
  const length =
    historyMinutes > 0 ? { numRuns: 1e6, interruptAfterTimeLimit: historyMinutes * 60_000 } : { numRuns: 2 };
  // Races make a failure hard to repeat, so the transcript is printed instead of shrinking it.
  await fc.assert(property, { seed, endOnFailure: true, ...length });
  if (historyMinutes > 0) console.log(`${played} histories held`);
}
