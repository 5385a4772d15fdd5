import { expect, test } from 'vitest';
import { LARGE_VALUE } from '../test-pipeline';
import { testOfEngine } from './ordinary-run';
import type { TargetKind } from './target';
import { liveTargetPipeline } from './target-pipeline';

export function testRows(kind: TargetKind): void {
  test('follows keys that change, with large values that the stream leaves out', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table docs (id int, part text, hits int default 0, body text, extra text, primary key (part, id));
       insert into docs select n, 'a', 0, ${LARGE_VALUE} || n, ${LARGE_VALUE} || n from generate_series(1, 6) n`,
    );
    await pipeline.source.run(
      'update docs set hits = 1',
      'update docs set id = 0 where id = 1; update docs set id = 1 where id = 2; update docs set id = 2 where id = 0',
      `update docs set body = null where id = 3; update docs set part = 'b' where id = 4`,
    );
    await pipeline.converge();
    for (const sql of [
      `delete from docs where id = 5; insert into docs values (5, 'a', 0, ${LARGE_VALUE}, null)`,
      `update docs set extra = ${LARGE_VALUE} where id = 6`,
      'update docs set hits = hits + 1',
      'update docs set id = id + 10',
    ]) {
      const before = pipeline.table('docs')!.applyCount;
      await pipeline.source.query(sql);
      await pipeline.until(() => expect(pipeline.table('docs')?.applyCount).toBeGreaterThan(before));
    }
    await pipeline.converge();
    expect(pipeline.copiesOf('docs')).toBe(1);
  });

  test('changes one of several alike rows in a table with no key, and truncates', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table alike (n int, note text, span interval); alter table alike replica identity full;
       insert into alike values (1, null, '1 day'), (1, null, '1 day'), (1, null, '24 hours'), (2, '', null), (2, '', null);
       create table lone (note text); alter table lone replica identity full; insert into lone values (''), (null), ('');
       create table emptied (id int primary key); insert into emptied values (1), (2)`,
    );
    await pipeline.source.run(
      `delete from alike where ctid = '(0,1)'; update alike set note = 'x' where ctid = '(0,4)'`,
      `insert into alike values (1, null, '1 day'); delete from lone where ctid = '(0,1)'; insert into lone values (null)`,
      `delete from alike where ctid = '(0,3)'`,
      'insert into emptied values (3); truncate emptied; insert into emptied values (2)',
    );
    await pipeline.converge();
    expect(await pipeline.verify()).toMatchObject({ alike: { result: 'equal' }, lone: { result: 'equal' } });
  });

  test('completes a row that enters a row filter', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table docs (id int primary key, hits int, body text);
       insert into docs select n, 0, ${LARGE_VALUE} || n from generate_series(1, 4) n;
       create publication p for table docs where (id > 2)`,
    );
    await pipeline.source.run(
      'update docs set id = 10 where id = 1',
      'update docs set id = 0 where id = 3',
      'update docs set id = 11, hits = 1 where id = 4',
    );
    await pipeline.converge();
  });

  testOfEngine(kind)(
    'gives a row that entered a filter its own large value, after another has taken its key',
    async (context) => {
      const pipeline = await liveTargetPipeline(
        kind,
        context,
        `create table docs (id int primary key, body text); create table filler (id int primary key, body text);
       insert into docs values (101, 'first' || ${LARGE_VALUE}); create publication p for table docs where (id < 100), filler`,
      );
      await pipeline.stop();
      await pipeline.source.run(
        'update docs set id = 1',
        // More than a batch, so that the row is completed before it moves.
        `insert into filler select n, repeat('x', 1000) from generate_series(1, 4500) n`,
        `update docs set id = 2; insert into docs values (1, 'second' || ${LARGE_VALUE})`,
      );
      pipeline.start();
      await pipeline.converge();
    },
  );

  test('tells when partitions that each enforce the key alone come to share one', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table jobs (id int not null, state text) partition by list (state);
       create table waiting partition of jobs (primary key (id)) for values in ('waiting');
       create table done partition of jobs (primary key (id)) for values in ('done');
       insert into jobs select generate_series(1, 4), 'waiting'`,
    );
    await pipeline.source.query(
      `update jobs set state = 'done' where id = 1; insert into jobs values (9, 'done'); delete from jobs where id = 9`,
    );
    await pipeline.converge();
    expect(pipeline.copiesOf('jobs')).toBe(1);
    await pipeline.source.query(`insert into jobs values (2, 'done'); delete from waiting where id = 2`);
    await pipeline.converge();
    await pipeline.source.query(`insert into jobs values (3, 'done')`);
    await pipeline.until(() => expect(pipeline.table('jobs')?.failure?.summary).toContain('have the same key'));
    await pipeline.source.query('delete from waiting where id = 3');
    await pipeline.restartTable('jobs');
    await pipeline.converge();
  });

  test('keeps names that need quoting', async (context) => {
    const table = `"Odd schema"."it's ""a"" t\\able"`;
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create schema "Odd schema"; create table ${table} ("select" int primary key, "a ""b"" \\ 'c'" text, rowid int, "é" int);
       insert into ${table} values (1, 'x', 7, 1), (2, 'y', 7, 2)`,
    );
    await pipeline.source.query(`update ${table} set rowid = 8 where "select" = 1; delete from ${table} where "é" = 2`);
    await pipeline.converge();
  });

  test('has Verify data name the row that someone removed', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table good (id int primary key, note text); insert into good select n, md5(n::text) from generate_series(1, 500) n;
       create table bad (like good including all); insert into bad table good`,
    );
    await pipeline.until(() => pipeline.target.deleteRow({ schema: 'public', name: 'bad' }, 7));
    await pipeline.source.query(`update good set note = 'changed just now' where id < 50`);
    expect(await pipeline.verify()).toMatchObject({
      good: { result: 'equal', sourceRows: 500, destinationRows: 500 },
      bad: { result: 'different', destinationRows: 499, examples: [{ key: '(7)', kind: 'missing' }] },
    });
  });
}
