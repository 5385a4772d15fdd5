// Random writes, schema changes and faults during a move, after which rows and schemas have to be equal. Only a long run
// plays them:
//   RANDOM_HISTORY_MINUTES=20 RANDOM_HISTORY_SEED=7 npx vitest run lib/engine/move/random-history
import { expect, test } from 'vitest';
import { schemaDifferences } from '@/lib/testing/compare-schemas';
import { eventually } from '@/lib/testing/eventually';
import {
  commonFaults,
  HISTORY_TEST_OPTIONS,
  historyMinutes,
  LOAD_FAULTS,
  playRandomHistories,
} from '@/lib/testing/random-history';
import { newPipeline } from '@/lib/testing/test-pipeline';
import { FAILPOINTS } from '../contract/failpoint';

async function setUp(sql, context, options) {
  const pipeline = await newPipeline(sql, {
    ...options,
    context,
    assignment: { ...options.assignment, purpose: 'move' },
  });
  async function settle() {
    await pipeline.dieAt('');
    await pipeline.pause();
    await eventually(
      async () => {
        if (!pipeline.isRunning) pipeline.start();
        const differences = pipeline.schema?.differences;
        // A table that was altered between its making and its first copy may have its columns in another order.
        for (const { object, state, sql: cure } of differences ?? [])
          if (state === 'blocked' && object.startsWith('order of columns')) {
            pipeline.schema = undefined;
            await pipeline.destination.query(cure!);
          }
        expect(differences).toEqual([]);
        expect(await schemaDifferences(pipeline.source, pipeline.destination)).toEqual([]);
        await pipeline.converge({ timeoutMs: 1000 });
      },
      { timeoutMs: 90_000 },
    );
  }
  const faults = {
    ...commonFaults(pipeline),
    pause: (name) => pipeline.pause(name),
    resume: () => pipeline.pause(),
    index: (name, _, pick) => pipeline.source.query(`create index on ${name} (${pick % 2 ? 'stage' : 'n'})`),
    settle,
  };
  return { pipeline, faults, check: settle };
}

test.runIf(historyMinutes > 0)('a random history leaves a move’s rows and schema equal', HISTORY_TEST_OPTIONS, () =>
  playRandomHistories({
    faults: [...'kill stop start start failpoint pause resume index settle dawdle'.split(' '), ...LOAD_FAULTS],
    failpoints: [...FAILPOINTS, 'schema-carried', 'index-built'],
    stepsPerFault: 5,
    isMove: true,
    setUp,
  }),
);
