import { describe, expect, test } from 'vitest';
import { newPipeline } from '@/lib/testing/test-pipeline';

const TABLES = ['a', 'b']
  .map((name) => `create table ${name} (id int primary key); insert into ${name} values (1), (2);`)
  .join('');
const except = (...names) => ({ mode: 'except', tables: names.map((name) => ({ schema: 'public', name })) });

async function startWith(pipeline, initialSync, names) {
  await pipeline.stop();
  pipeline.assignment.settings.initialSync = initialSync;
  pipeline.start();
  const reports = await Promise.all(names.map((name) => pipeline.untilTable(name, 'live')));
  return reports.map(({ startedEmpty }) => startedEmpty);
}

describe.concurrent('a table that started empty', () => {
  test('is copied when it joins the initial sync, whatever its size, and not when it is only renamed', async (context) => {
    const pipeline = await newPipeline(TABLES, { settings: { maxAutomaticCopyBytes: 0 }, context });
    expect(await startWith(pipeline, except('a', 'b'), ['a', 'b'])).toEqual([true, true]);
    await pipeline.source.query('alter table b rename to c');
    expect(await startWith(pipeline, except('b'), ['a', 'c'])).toEqual([false, true]);
    await pipeline.converge({ except: ['c'] });
    expect(await startWith(pipeline, except('a'), ['a', 'c'])).toEqual([false, false]);
    await pipeline.converge();
  });

  test('goes on, with a warning, where a copy could remove rows that only the destination has', async (context) => {
    const pipeline = await newPipeline(`${TABLES} create publication p for table a with (publish = 'insert')`, {
      context,
    });
    await startWith(pipeline, { mode: 'none' }, ['a']);
    expect(await startWith(pipeline, { mode: 'all' }, ['a'])).toEqual([true]);
    expect(pipeline.events.map(({ code }) => code)).toContain('copy_would_lose_rows');
  });
});
