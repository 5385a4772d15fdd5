// Random writes, schema changes and faults, after which both sides have to be equal. For a long run:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run lib/engine/random-history
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { SourceModel, sourceSteps } from '@/lib/testing/source-model';
import { newPipeline } from '@/lib/testing/test-pipeline';
import { FAILPOINTS } from './contract/failpoint';

const minutes = Number(process.env.RANDOM_HISTORY_MINUTES ?? 0);
const seed = Number(process.env.RANDOM_HISTORY_SEED ?? 1);

const operatorStep = fc.record({
  fault: fc.constantFrom(
    'kill',
    'stop',
    'start',
    'start',
    'failpoint',
    'cut',
    'pause',
    'resume',
    'restart',
    'reject',
    'accept',
    'settle',
    'dawdle',
  ),
  table: fc.nat(),
  failpoint: fc.constantFrom(...FAILPOINTS),
});
const history = fc.array(fc.oneof({ weight: 5, arbitrary: sourceSteps }, { weight: 1, arbitrary: operatorStep }), {
  minLength: 80,
  maxLength: 200,
});

const CUT = `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name like 'tailrace%'`;
const ACCEPT = `do $$ declare one record; begin
  for one in select conrelid::regclass as name from pg_constraint where conname = 'rejects' loop
    execute format('alter table %s drop constraint rejects', one.name);
  end loop; end $$`;

/** The engine's state after a fault is part of what is random, so a step that finds its moment gone does nothing. */
async function operate(pipeline, name: string, { fault, failpoint }) {
  const ensureRunning = () => pipeline.isRunning || pipeline.start();
  const actions = {
    kill: () => pipeline.kill(),
    stop: () => pipeline.stop(),
    start: ensureRunning,
    failpoint: () => (pipeline.isRunning ? pipeline.dieAt(failpoint) : pipeline.start({ dieAt: failpoint })),
    cut: () => (name < 'm' ? pipeline.source : pipeline.destination).query(CUT),
    pause: () => pipeline.pause(name),
    resume: () => pipeline.pause(),
    restart: () => pipeline.restartTable(name),
    reject: () =>
      pipeline.destination
        .query(`set lock_timeout = '1s'; alter table ${name} add constraint rejects check (false) not valid`)
        .catch(() => undefined),
    accept: () => pipeline.destination.query(ACCEPT).catch(() => undefined),
    // Long enough for the catalog to be read in between, so that changes are also met one at a time.
    dawdle: () => sleep(ensureRunning() ? 2200 : 500),
    settle: () => settle(pipeline),
  };
  await actions[fault]();
}

async function settle(pipeline) {
  await pipeline.dieAt('');
  await pipeline.pause();
  await eventually(() => pipeline.destination.query(ACCEPT));
  // A new process retries at once, where the old one might be a minute into its back-off.
  if (pipeline.tables.some(({ failure }) => failure?.attempts > 2) || pipeline.report?.failure?.attempts > 2)
    await pipeline.stop();
  await eventually(
    async () => {
      if (!pipeline.isRunning) pipeline.start();
      await pipeline.converge({ timeoutMs: 1000 });
    },
    { timeoutMs: 90_000 },
  );
}

test('a random history leaves both sides equal', { timeout: (minutes + 5) * 60_000 }, async () => {
  let played = 0;
  const property = fc.asyncProperty(history, async (steps) => {
    const model = new SourceModel();
    const cleanUps = [];
    const pipeline = await newPipeline(model.setup(), {
      context: { onTestFinished: (cleanUp) => cleanUps.push(cleanUp) },
    });
    const writer = await pipeline.source.connect();
    const transcript = [];
    let state = 'fail';
    try {
      pipeline.start();
      for (const step of steps) {
        const name = model.tableName(step.table);
        const sql = step.fault ? undefined : model.next(step);
        transcript.push(sql ?? `-- ${step.fault} ${name} ${step.failpoint}`);
        await (sql === undefined ? operate(pipeline, name, step) : writer.query(sql));
      }
      await settle(pipeline);
      await eventually(async () => expect(await pipeline.slots()).toHaveLength(1));
      expect(pipeline.events.filter(({ code }) => code === 'internal_error')).toEqual([]);
      state = 'pass';
      played++;
    } finally {
      if (state === 'fail') console.log(transcript.join(';\n'));
      await writer.end();
      for (const cleanUp of cleanUps) await cleanUp({ task: { result: { state } } });
    }
  });
  // Races make a failure hard to repeat, so the transcript is printed instead of shrinking it.
  const length = minutes > 0 ? { numRuns: 1e6, interruptAfterTimeLimit: minutes * 60_000 } : { numRuns: 2 };
  await fc.assert(property, { seed, endOnFailure: true, ...length });
  if (minutes > 0) console.log(`${played} histories held`);
});
