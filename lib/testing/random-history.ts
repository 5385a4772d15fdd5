import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect } from 'vitest';
import { eventually } from './eventually';
import { SourceModel, sourceSteps } from './source-model';
import { TINY_PIECES, type TestPipeline } from './test-pipeline';

export const historyMinutes = Number(process.env.RANDOM_HISTORY_MINUTES ?? 0);
export const HISTORY_TEST_OPTIONS = { timeout: (historyMinutes + 5) * 60_000 };
const seed = Number(process.env.RANDOM_HISTORY_SEED ?? 1);

const MID_LOAD = {
  copy: ['staging-created', 'pieces-written', 'pieces-committed', 'pieces-committed', 'staging-sealed'],
  repair: ['range-written', 'range-committed', 'range-committed', 'load-replayed'],
};

type Fault = (tableName: string, failpoint: string, pick: number) => unknown;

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

/** Those of `commonFaults` that begin, interrupt and resume copies and repairs. */
export const LOAD_FAULTS = ['restart', 'repair', 'partCopy', 'partRepair', 'goOn', 'goOn', 'loseSlots'];

/** The engine's state after a fault is part of what is random, so a fault that finds its moment gone does nothing. */
export function commonFaults(pipeline: TestPipeline): Record<string, Fault> {
  const start = () => pipeline.isRunning || pipeline.start();
  /** Leaves the process dead in the midst of a load, if there is one, so that the next steps fall between its pieces. */
  const dieIn = async (method: keyof typeof MID_LOAD, pick: number, request?: () => Promise<void>) => {
    const dieAt = MID_LOAD[method][pick % MID_LOAD[method].length];
    await (pipeline.isRunning ? pipeline.dieAt(dieAt) : pipeline.start({ dieAt }));
    await request?.();
    await eventually(() => expect(pipeline.isRunning).toBe(false), { timeoutMs: 1500 }).catch(() => undefined);
  };
  return {
    start,
    stop: () => pipeline.stop(),
    kill: () => pipeline.kill(),
    failpoint: (_, dieAt) => (pipeline.isRunning ? pipeline.dieAt(dieAt) : pipeline.start({ dieAt })),
    restart: (name) => pipeline.restartTable(name),
    repair: (name) => pipeline.repairTable(name),
    partCopy: (name, _, pick) => dieIn('copy', pick, () => pipeline.restartTable(name)),
    partRepair: (name, _, pick) => dieIn('repair', pick, () => pipeline.repairTable(name)),
    goOn: (_, __, pick) => dieIn(pick % 2 ? 'copy' : 'repair', pick >> 1),
    async loseSlots() {
      await pipeline.kill();
      await eventually(async () => {
        for (const slot of await pipeline.slots())
          await pipeline.source.query('select pg_drop_replication_slot($1)', [slot]);
      });
      pipeline.assignment.slotGeneration++;
    },
    // Long enough for the catalog to be read in between, so that changes are also met one at a time.
    dawdle: () => sleep(start() ? 2200 : 500),
  };
}

async function play(steps, setUp: Plot['setUp'], isInPieces: boolean): Promise<void> {
  const model = new SourceModel();
  const cleanUps = [];
  const { pipeline, faults, check } = await setUp(model.setup(), { onTestFinished: (one) => cleanUps.push(one) });
  const writer = await pipeline.source.connect();
  if (isInPieces) pipeline.assignment.pacing = { ...TINY_PIECES, rangeRows: 6 };
  const transcript = [`-- ${isInPieces ? 'in tiny pieces' : 'each table at once'}`];
  let state = 'fail';
  try {
    pipeline.start();
    for (const step of steps) {
      const name = model.tableName(step.table);
      const sql = step.fault ? undefined : model.next(step);
      transcript.push(sql ?? `-- ${step.fault} ${name} ${step.failpoint} ${step.pick}`);
      await (sql === undefined ? faults[step.fault](name, step.failpoint, step.pick) : writer.query(sql));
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
    pick: fc.nat(999),
    failpoint: fc.constantFrom(...failpoints),
  });
  const step = fc.oneof({ weight: stepsPerFault, arbitrary: sourceSteps }, { weight: 1, arbitrary: fault });
  let played = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 80, maxLength: 200 }), async (steps) => {
    await play(steps, setUp, played % 4 !== 1);
    played++;
  });
  const length =
    historyMinutes > 0 ? { numRuns: 1e6, interruptAfterTimeLimit: historyMinutes * 60_000 } : { numRuns: 2 };
  // Races make a failure hard to repeat, so the transcript is printed instead of shrinking it.
  await fc.assert(property, { seed, endOnFailure: true, ...length });
  if (historyMinutes > 0) console.log(`${played} histories held`);
}
