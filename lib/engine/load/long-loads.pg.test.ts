import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { startPostgresServer } from '@/lib/testing/postgres-server';
import { LARGE_VALUE, livePipeline, newPipeline } from '@/lib/testing/test-pipeline';

const ROWS = 20_000;
const FILL = `insert into big select n, 0, repeat(md5(n::text), 4) from generate_series(1, ${ROWS}) n; analyze big;`;
const SOURCE = `create table big (id int primary key, n int, body text); ${FILL}
  create table small (id int primary key); insert into small values (1);`;
/** Slow enough that no test sees the end of `big` before it lifts the limit. */
const SLOW = 50_000;
const PACING = { wholeBytes: 100_000, pieceBytes: 50_000, commitEveryMs: 0, rangeRows: 4000 };

const untilCopied = (pipeline, rows) =>
  eventually(() => expect(pipeline.table('big').copy.rowsCopied).toBeGreaterThan(rows));

async function partlyCopied(context, sql = SOURCE, setup = {}) {
  const pipeline = await newPipeline(sql, {
    context,
    pacing: PACING,
    settings: { maxCopyBytesPerSecond: SLOW },
    ...setup,
  });
  pipeline.start();
  await untilCopied(pipeline, 700);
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
  });

  test('keeps its rows when its slot is lost', async (context) => {
    const pipeline = await partlyCopied(context);
    await pipeline.source.query('select pg_drop_replication_slot($1)', [pipeline.table('big').slot.name]);
    await pipeline.source.query('update big set n = 1 where id = 1');
    await finish(pipeline);
    expect(pipeline.report.rowsApplied).toBeLessThan(1.1 * ROWS);
  });

  test('takes no rows from a partition that is attached and detached meanwhile', async (context) => {
    const parts = `create table big (id int primary key, n int, body text) partition by range (id);
      create table kept partition of big for values from (0) to (100000); ${FILL}
      create table passing (like big including all); insert into passing select id + 100000, n, body from big;
      create publication p for table big with (publish_via_partition_root)`;
    const pipeline = await partlyCopied(context, parts);
    await pipeline.source.query('alter table big attach partition passing for values from (100000) to (200000)');
    await untilCopied(pipeline, pipeline.table('big').copy.rowsCopied + 800);
    await pipeline.source.query('alter table big detach partition passing');
    await untilCopied(pipeline, pipeline.table('big').copy.rowsCopied + 800);
    await finish(pipeline);
  });

  test('reads a large value from a source with no second slot to spare', async (context) => {
    const server = await startPostgresServer({ settings: { max_replication_slots: '2' } });
    context.onTestFinished(server.destroy);
    const sql = `${SOURCE} update big set body = ${LARGE_VALUE} where id = 1`;
    const pipeline = await partlyCopied(context, sql, { source: await server.newDatabase() });
    await pipeline.source.query('update big set id = -1 where id = 1');
    await finish(pipeline);
  });

  test('misses no row that moves while updates are not published', async (context) => {
    const pipeline = await partlyCopied(
      context,
      `${SOURCE} create publication p for table big with (publish = 'insert')`,
    );
    await pipeline.source.query('update big set body = body where id > 15000');
    await finish(pipeline);
  });

  test('by partition keeps the finished ones when a column is added', async (context) => {
    const leaves = [0, 1, 2, 3].map(
      (n) => `create table big${n} partition of big for values from (${n * 5000 + 1}) to (${n * 5000 + 5001});`,
    );
    const sql = `create table big (id int, n int, body text) partition by range (id); ${leaves.join('')} ${FILL}`;
    const pipeline = await partlyCopied(context, sql);
    await pipeline.source.query('alter table big add later int default 7');
    await finish(pipeline);
    expect(pipeline.report.rowsApplied).toBe(ROWS);
  });

  test('of a table with no key says that it cannot resume, and counts its starts across crashes', async (context) => {
    const pipeline = await partlyCopied(context, SOURCE.replace('big (id int primary key', 'big (id int'));
    expect(pipeline.table('big')).toMatchObject({ copy: { resumes: 'never' }, snapshotSince: expect.any(String) });
    await pipeline.kill();
    pipeline.start();
    await eventually(() => expect(pipeline.table('big').loadStarts).toBe(2));
    await pipeline.repairTable('big');
    await finish(pipeline);
    expect([pipeline.report.rowsApplied, pipeline.loadsOf('big')]).toEqual([
      ROWS + pipeline.table('small').applyCount,
      1,
    ]);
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

  test('gives a key that moves during a repair its own large value, where deletes are not published', async (context) => {
    const sql = `${SOURCE} update big set body = ${LARGE_VALUE} where id = 19000;
                 create publication p for table big with (publish = 'insert, update')`;
    const pipeline = await livePipeline(sql, { context, pacing: { ...PACING, pieceBytes: 2 ** 20 } });
    pipeline.limitCopySpeed(SLOW);
    await pipeline.repairTable('big');
    await untilCopied(pipeline, 100);
    await pipeline.source.run(
      'update big set id = 30000 where id = 19000',
      `insert into big values (19000, 7, ${LARGE_VALUE})`,
    );
    await finish(pipeline);
  });

  test('keeps the rows of a partition that is swapped for its twin during a repair', async (context) => {
    const sql = `create table big (id int primary key, n int, body text) partition by range (id);
      create table low partition of big for values from (0) to (10000); create table high partition of big for values from (10000) to (99999);
      ${FILL} create table twin (like big including all); insert into twin table high;
      create publication p for table big with (publish_via_partition_root)`;
    const pipeline = await livePipeline(sql, {
      context,
      pacing: { ...PACING, pieceBytes: 2 ** 20 },
      ownColumns: ['mine'],
    });
    await pipeline.destination.query(`alter table big add mine text; update big set mine = 'x' where id = 19000`);
    pipeline.limitCopySpeed(SLOW);
    await pipeline.repairTable('big');
    await untilCopied(pipeline, 100);
    await pipeline.source.query(
      'alter table big detach partition high; alter table big attach partition twin for values from (10000) to (99999)',
    );
    await finish(pipeline);
    expect(await pipeline.destination.value('select mine from big where id = 19000')).toBe('x');
  });
});
