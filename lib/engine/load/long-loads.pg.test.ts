import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newPipeline } from '@/lib/testing/test-pipeline';

const ROWS = 20_000;
const SOURCE = `
  create table big (id int primary key, n int, body text);
  insert into big select n, 0, repeat(md5(n::text), 4) from generate_series(1, ${ROWS}) n;
  create table small (id int primary key); insert into small values (1); analyze big, small;`;
/** Slow enough that no test sees the end of `big` before it lifts the limit. */
const SLOW = 50_000;
const PACING = { wholeBytes: 100_000, pieceBytes: 50_000, commitEveryMs: 0, rangeRows: 4000 };

async function partlyCopied(context, sql = SOURCE) {
  const pipeline = await newPipeline(sql, { context, pacing: PACING, settings: { maxCopyBytesPerSecond: SLOW } });
  pipeline.start();
  await eventually(() => expect(pipeline.table('big').copy.rowsCopied).toBeGreaterThan(700));
  return pipeline;
}

async function finish(pipeline) {
  pipeline.limitCopySpeed(null);
  await pipeline.converge();
}

describe.concurrent('a long copy', () => {
  test('goes on through a pause and the restart of another table, at a limit that can be lifted', async (context) => {
    const pipeline = await partlyCopied(context);
    const { startedAt } = pipeline.table('big').copy;
    await pipeline.restartTable('small');
    await eventually(() => expect(pipeline.copiesOf('small')).toBe(2));
    await pipeline.pause('big');
    expect((await pipeline.untilTable('big', 'paused')).copy).toMatchObject({ startedAt, resumes: 'anywhere' });
    expect(await pipeline.destination.value(`select to_regclass('public.big')`)).toBeNull();
    await pipeline.pause();
    expect(await pipeline.untilTable('big', 'copying')).toMatchObject({ copy: { startedAt }, loadStarts: 1 });
    await finish(pipeline);
    expect(pipeline.table('big')).toMatchObject({ loadStarts: 0, copy: null });
  });

  test('keeps its rows through a migration that cannot be replayed', async (context) => {
    const pipeline = await partlyCopied(context);
    await pipeline.source.run(
      'alter table big add passing int',
      'update big set passing = 1, n = 1 where id in (5, 19000)',
      'alter table big drop passing',
    );
    await finish(pipeline);
    const summaries = pipeline.events.map(({ summary }) => summary);
    expect(summaries).toContainEqual(expect.stringMatching(/the copy goes on/));
    expect(summaries).not.toContainEqual(expect.stringMatching(/^Needs/));
  });

  test('of a table with no key says that it cannot resume, and counts its starts across crashes', async (context) => {
    const pipeline = await partlyCopied(context, SOURCE.replace('big (id int primary key', 'big (id int'));
    expect(pipeline.table('big')).toMatchObject({ copy: { resumes: 'never' }, snapshotSince: expect.any(String) });
    await pipeline.kill();
    pipeline.start();
    await eventually(() => expect(pipeline.table('big').loadStarts).toBe(2));
    await finish(pipeline);
    expect(pipeline.table('big')).toMatchObject({ loadStarts: 0, snapshotSince: null });
  });

  test('leaves no lock and no snapshot on the source when its process is frozen', async (context) => {
    const wide = SOURCE.replace('big (id int primary key', 'big (id int').replace('::text), 4)', '::text), 60)');
    const pipeline = await newPipeline(wide, { context, pacing: PACING, settings: { maxCopyBytesPerSecond: SLOW } });
    pipeline.start();
    await eventually(() => expect(pipeline.table('big').snapshotSince).toBeTruthy());
    pipeline.signal('SIGSTOP');
    await pipeline.source.query(`set lock_timeout = '40s'; alter table big add later int`);
    const holders = `select count(*)::int from pg_stat_activity
                     where datname = current_database() and backend_xmin is not null and application_name like 'tailrace%reader%'`;
    await eventually(async () => expect(await pipeline.source.value(holders)).toBe(0));
    pipeline.signal('SIGCONT');
    await finish(pipeline);
  });
});

describe.concurrent('a long table that is Live', () => {
  test('is verified range by range, repaired by difference, and copied once most of it differs', async (context) => {
    const pipeline = await newPipeline(SOURCE, { context, pacing: { ...PACING, pieceBytes: 2 ** 20 } });
    pipeline.start();
    await pipeline.converge();
    await pipeline.destination.query(
      `update big set n = 1 where id in (3, 19999); delete from big where id = 9000; insert into big values (-1)`,
    );
    const { big } = await pipeline.verify();
    expect(big).toMatchObject({ result: 'different', sourceRows: ROWS, destinationRows: ROWS });
    expect(big.examples.map(({ key, kind }) => `${key} ${kind}`).sort()).toEqual([
      '(-1) extra',
      '(19999) changed',
      '(3) changed',
      '(9000) missing',
    ]);

    const repair = await pipeline.repair('big');
    expect(repair).toMatchObject({ added: 1, changed: 2, removed: 1, rowsCompared: ROWS });
    expect(repair.bytesSent).toBeLessThan(20_000);

    await pipeline.destination.query('update big set n = 2 where id > 100');
    await pipeline.repairTable('big');
    await eventually(() => expect(pipeline.copiesOf('big')).toBe(2));
    await pipeline.converge();
  });
});
