// Random writes, schema changes and faults, after which both sides have to be equal. For a long run:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run lib/engine/random-history
import { expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { commonFaults, HISTORY_TEST_OPTIONS, playRandomHistories } from '@/lib/testing/random-history';
import { newPipeline } from '@/lib/testing/test-pipeline';
import { FAILPOINTS } from './contract/failpoint';

const CUT = `select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and application_name like 'tailrace%'`;
const ACCEPT = `do $$ declare one record; begin
  for one in select conrelid::regclass as name from pg_constraint where conname = 'rejects' loop
    execute format('alter table %s drop constraint rejects', one.name);
  end loop; end $$`;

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

async function setUp(sql, context) {
  const pipeline = await newPipeline(sql, { context });
  const faults = {
    ...commonFaults(pipeline),
    cut: (name) => (name < 'm' ? pipeline.source : pipeline.destination).query(CUT),
    pause: (name) => pipeline.pause(name),
    resume: () => pipeline.pause(),
    reject: (name) =>
      pipeline.destination
        .query(`set lock_timeout = '1s'; alter table ${name} add constraint rejects check (false) not valid`)
        .catch(() => undefined),
    accept: () => pipeline.destination.query(ACCEPT).catch(() => undefined),
    settle: () => settle(pipeline),
  };
  async function check() {
    await settle(pipeline);
    await eventually(async () => expect(await pipeline.slots()).toHaveLength(1));
    expect(pipeline.events.filter(({ code }) => code === 'internal_error')).toEqual([]);
  }
  return { pipeline, faults, check };
}

test('a random history leaves both sides equal', HISTORY_TEST_OPTIONS, () =>
  playRandomHistories({
    faults: 'kill stop start start failpoint cut pause resume restart reject accept settle dawdle'.split(' '),
    failpoints: FAILPOINTS,
    stepsPerFault: 5,
    setUp,
  }),
);
