import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { livePipeline } from '@/lib/testing/test-pipeline';

const THREE_TABLES = ['a', 'b', 'c']
  .map((name) => `create table ${name} (id int primary key, n int); insert into ${name} values (1, 0), (2, 0);`)
  .join('');

describe.concurrent('the writer', () => {
  test('copies the extremes of every type that travels in binary, and counts their rows', async (context) => {
    const pipeline = await livePipeline(
      `create table edges (b bool, i2 int2, i4 int4, i8 int8, f4 float4, f8 float8, n numeric, scaled numeric(6, 3), u uuid, raw bytea,
         t text, v varchar(3), padded char(4), j json, jb jsonb, d date, clock time(2), zoned timetz, ts timestamp, tz timestamptz(3));
       insert into edges values
         (true, -32768, -2147483648, -9223372036854775808, '-0', 'NaN', '-Infinity', 'NaN', gen_random_uuid(), '\\x00ff5c0a',
          e'\\\\.\\n\\t🌊', 'é', 'a', '{"a": 1,  "a": 1.10}', '[1e40, 0.10, "\\u00e9"]', '-infinity', '24:00', '23:59:59-15:59', '4713-01-01 BC', 'infinity'),
         (false, 0, 0, 9223372036854775807, 1e-45, 5e-324, 1e-100, 1.5, null, '',
          '', '', '', 'null', 'null', '5874897-12-31', '00:00:00.126', '00:00+00', '294276-12-31 23:59:59.999999', '1883-11-18 12:00 America/New_York');
       insert into edges default values;
       alter table edges replica identity full`,
      { context },
    );
    expect(pipeline.events.find(({ code }) => code === 'table_copied').message).toContain('Copied 3 rows');
  });

  test('keeps integers and timestamps exact in an update of neighbouring rows, ordinary or not', async (context) => {
    const pipeline = await livePipeline(
      `create table t (at timestamp, id int8 primary key, n int, big int8, zoned timestamptz, note text);
       insert into t (id) select generate_series(0, 2999)`,
      { context },
    );
    await pipeline.destination.query('delete from t where id = 7');
    const ordinary = `n = case id when 0 then -2147483648 when 1 then 2147483647 else nullif(hashint8(id) % 1000, 0) end,
      big = hashint8extended(id, 1) % 1000000000000000, note = id,
      at = '1800-01-01'::timestamp + id * interval '48 days 17:03:11.100037', zoned = '2199-12-31 23:59:59.999999+00'::timestamptz - id * interval '1169:00:00.25'`;
    const odd = [`big = -9223372036854775808`, `at = 'infinity'`, `at = '1900-01-01 BC'`, `zoned = '12000-01-01'`];
    for (const change of [ordinary, ...odd]) {
      await pipeline.source.query(`update t set ${ordinary}; update t set ${change} where id = 9`);
      await pipeline.converge();
    }
    expect(pipeline.table('t').incidentCount).toBe(0);
  });

  test('blames the one table that failed among those sent together', async (context) => {
    const pipeline = await livePipeline(THREE_TABLES, { context });
    await pipeline.source.query('insert into a select generate_series(3, 4000)');
    await pipeline.converge();
    // The first table's missing rows take a second round trip, which comes after the failure.
    await pipeline.destination.query(
      'delete from a where id in (1, 4000); alter table b add constraint few check (id < 300)',
    );
    await pipeline.source.query('update a set n = 1; insert into b select generate_series(3, 900); update c set n = 1');
    expect((await pipeline.untilTable('b', 'error')).failure.summary).toContain('few');
    await pipeline.converge({ except: ['b'] });
    expect(pipeline.tables.filter(({ incidentCount }) => incidentCount > 0)).toHaveLength(1);
  });

  test("keeps changes in order and together for a user's own constraints", async (context) => {
    const pipeline = await livePipeline(
      `create table t (id int primary key, name text); insert into t values (1, 'a'), (2, 'b');
       create table chain (id int primary key, earlier int); insert into chain select n, nullif(n - 1, 0) from generate_series(1, 3000) n;
       create table child (id int primary key, parent int)`,
      { context },
    );
    await pipeline.destination.query(
      `create unique index on t (name); alter table chain add foreign key (earlier) references chain;
       delete from chain where id = 3000; alter table child add foreign key (parent) references chain`,
    );
    for (const changes of [
      `update t set name = 'c' where id = 2; update t set name = 'b' where id = 1`,
      'insert into child values (1, 1)',
      'update chain set earlier = 1 where id = 3000; insert into child values (2, 3000)',
      'delete from child; delete from chain',
    ]) {
      await pipeline.source.query(changes);
      await pipeline.converge({ except: changes.startsWith('delete') ? [] : ['chain'] });
    }
    expect(pipeline.tables.filter(({ incidentCount }) => incidentCount > 0)).toEqual([]);
  });

  test('commits nothing once another has taken over, though its connection is still open', async (context) => {
    const pipeline = await livePipeline(THREE_TABLES, { context });
    await pipeline.destination.query('update _tailrace.pipelines set epoch = epoch + 1');
    await pipeline.source.query('update a set n = 1');
    await eventually(() => expect(pipeline.report.failure?.code).toBe('taken_over'));
    expect(await pipeline.destination.value('select sum(n)::int from a')).toBe(0);
  });

  test('finds rows by their key in a table that was analysed with one row', async (context) => {
    const pipeline = await livePipeline(
      `create table t (tenant int default 0, id int, n int, primary key (tenant, id)); insert into t values (0, 0, 0);
       create table lists (id int[] primary key, n int); insert into lists values ('{1,2}', 0)`,
      { context },
    );
    await pipeline.destination.run('alter table t set (autovacuum_enabled = off)', 'vacuum analyze t');
    await pipeline.source.query('update t set n = 1; update lists set n = 1');
    await pipeline.converge();
    await pipeline.source.query('insert into t (id) select generate_series(1, 20000)');
    await pipeline.converge();
    await pipeline.source.query('update t set n = 2 where id < 6000; delete from t where id > 14000');
    await pipeline.converge();
    await pipeline.stop();
    const { idx_tup_fetch: fetched } = await eventually(async () => {
      const [counts] = await pipeline.destination.query(`select * from pg_stat_user_tables where relname = 't'`);
      expect(counts.n_tup_del).toBe('6000');
      return counts;
    });
    expect(Number(fetched)).toBeLessThan(13_000);
  });
});
