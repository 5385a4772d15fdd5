// A random history in which each migration reaches the destination's own tables first. RANDOM_HISTORY_SEED picks another.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SourceModel, sourceSteps } from '@/lib/testing/source-model';
import { newPipeline, TINY_PIECES } from '@/lib/testing/test-pipeline';
import { isThorough } from '@/lib/testing/thorough';

const MIGRATIONS = 'add addDefault addVolatile drop renameColumn widen rewrite renameTable partition'.split(' ');
const WRITES = ['insert', 'update', 'rekey', 'delete', 'transaction'];
const DEFINITIONS = `select array(
  select concat_ws(' ', relname, attname, format_type(atttypid, atttypmod), atthasdef) from pg_attribute join pg_class c on c.oid = attrelid
  where relnamespace = 'public'::regnamespace and relkind in ('r', 'p') and attnum > 0 and not attisdropped order by 1)`;

test.runIf(isThorough)('random migrations leave the rows and the tables equal', { timeout: 600_000 }, async () => {
  const seed = Number(process.env.RANDOM_HISTORY_SEED ?? 1);
  const model = new SourceModel();
  const setup = model.setup();
  const pipeline = await newPipeline(setup, { pacing: seed % 2 ? undefined : TINY_PIECES });
  const { source, destination } = pipeline;
  await destination.query(setup.replace(/create publication.*/, ''));
  await pipeline.consentTo(...(await pipeline.inspect()).existing.map(({ table }) => table.name));
  pipeline.start();
  await pipeline.converge();
  for (const [index, step] of fc.sample(sourceSteps, { seed, numRuns: 12, unbiased: true }).entries()) {
    const write = (shift: number) => model.next({ ...step, kind: WRITES[(step.pick + shift) % WRITES.length] });
    // Two in a row are made while it is stopped, so that the destination is also several migrations ahead.
    if (index % 4 === 2) await pipeline.stop();
    const [before, migration, after] = [write(0), model.next({ ...step, kind: MIGRATIONS[step.other % 9] }), write(1)];
    pipeline.events.push({ message: [before, migration, after].join(';\n') });
    await destination.query(migration);
    await source.run(before, migration, after);
    if (index % 4 === 2) continue;
    if (!pipeline.isRunning) pipeline.start();
    await pipeline.converge();
  }
  expect(await destination.value(DEFINITIONS)).toEqual(await source.value(DEFINITIONS));
});
