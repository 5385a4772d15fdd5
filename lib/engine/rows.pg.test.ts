import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { BANK, BOOKS_BALANCE, keepWriting } from '@/lib/testing/steady-writes';
import { LARGE_VALUE, livePipeline, newPipeline } from '@/lib/testing/test-pipeline';

/** Each has a source's first state, then changes that are made once while streaming and once more as a backlog. */
const HISTORIES = {
  'keys that change, swap and return, with large values left alone': [
    `create table t (id int primary key, n int, body text); insert into t select n, 0, ${LARGE_VALUE} || n from generate_series(1, 4) n`,
    'update t set n = n + 1',
    'update t set id = -id; update t set id = 5 + id',
    `delete from t where id = 1; insert into t values (1, 9, ${LARGE_VALUE}); update t set id = 0 where id = 1; update t set id = 1 where id = 0`,
  ],
  'a key that is itself stored out of line': [
    `create table t (k text primary key, n int); alter table t alter k set storage external;
     insert into t values (left(${LARGE_VALUE}, 2400), 0)`,
    'update t set n = n + 1',
  ],
  'a key of several columns in another order than the table': [
    `create table t (v text, b text, a int, primary key (a, b)); insert into t values ('x', '', 1), ('y', '1', 1), ('z', '', 11)`,
    `update t set v = v || '.'`,
    `update t set a = a + 100 where b = ''`,
  ],
  'keys that are equal with different text': [
    'create table t (k numeric primary key, n int); insert into t values (1.0, 0)',
    'update t set k = k * 1.0',
    'update t set n = n + 1',
  ],
  'rows alike in a table with no key': [
    `create table t (a numeric, j json, c bpchar, p point); alter table t replica identity full;
     insert into t select a, '{ }', c, '(1,2)' from unnest('{1.0,1.00,1.0,null}'::numeric[]) a, unnest('{"x","x "}'::bpchar[]) c`,
    `insert into t select * from t`,
    `delete from t where ctid = (select max(ctid) from t where a::text = '1.0' and octet_length(c) = 2)`,
    'update t set a = 7 where ctid = (select min(ctid) from t where a is null)',
  ],
  'a deferrable key passing through duplicates': [
    `create table t (id int primary key deferrable initially deferred, v text); alter table t replica identity full;
     insert into t select n, 'v' || n from generate_series(1, 5) n`,
    'update t set id = id + 1',
  ],
  'rows entering a filter with a large value that is not sent': [
    `create table t (id int primary key, n int, body text); insert into t select n, 0, ${LARGE_VALUE} || n from generate_series(101, 110) n;
     create publication p for table t where (id < 100)`,
    'update t set id = id - 100 where id = (select min(id) from t where id > 100)',
    'update t set id = id - 100 where id = (select min(id) from t where id > 100); update t set n = n + 1',
    `update t set id = 200 where id = 1; update t set body = reverse(body) where id = 200; update t set id = 1 where id = 200`,
  ],
  'FULL on a partition root alone': [
    `create table t (id int primary key, n int, body text) partition by range (id); alter table t replica identity full;
     create table t1 partition of t for values from (0) to (1000); insert into t values (1, 0, ${LARGE_VALUE}), (2, 0, 'b'), (3, 0, 'c')`,
    'update t set id = id + 10',
    'update t set n = n + 1; delete from t where id = (select max(id) from t)',
  ],
  'partitions that each have a key, under a root with none': [
    `create table t (id int not null, day int, v text) partition by list (day);
     create table t1 partition of t (primary key (id)) for values in (1); create table t2 partition of t (primary key (id)) for values in (2);
     insert into t values (1, 1, 'a'), (2, 2, 'b')`,
    `update t set v = v || '!'`,
    'update t set day = 3 - day',
  ],
  'a key that was begun on a root alone, and so holds nowhere': [
    `create table t (id int not null) partition by list (id); create table t1 partition of t default;
     alter table t1 replica identity full; alter table only t add primary key (id); insert into t values (1)`,
    'insert into t values (1)',
  ],
  'a partitioned table named as the upsert names its rows': [
    `create table excluded (id serial primary key) partition by range (id); create table every partition of excluded default`,
    'insert into excluded default values',
  ],
  'truncates among other changes': [
    'create table t (id serial primary key); create table u (n int); insert into t default values',
    'insert into u values (1); insert into t default values; truncate t, u; insert into u values (2); insert into t default values',
  ],
  'a table with no columns, and one with many': [
    `create table nothing (); insert into nothing default values;
     create table wide (id serial primary key, ${Array.from({ length: 1200 }, (_, n) => `c${n} int2`).join(', ')})`,
    'insert into nothing default values; insert into wide (c1199) values (1); update wide set c0 = id',
  ],
  'awkward values, few at a time and in bulk': [
    `create type mood as enum ('a', 'b "c"'); create type pair as (m mood, t text); create domain short as varchar(5); create domain ints as int[];
     create table t (id serial primary key, s text, b bytea, f float4, n numeric, m money, x xml, bits bit(3), ch "char", nm name, r regclass,
                     e mood[], p pair, d short[], dd ints[], iv interval, tz timetz, mr int4multirange);
     create function fill(count int) returns void language sql as $$
       insert into t (s, b, f, n, m, x, bits, ch, nm, r, e, p, d, dd, iv, tz, mr)
       select (array[E'\\\\.', E'a\\tb\\r\\n\\\\N', '', null, U&'\\FEFF\\+01F30A'])[1 + n % 5], '\\x005c0a', 1.1754944e-38, 1e-300, 12.34, 'a<b/>', '101',
              'q', 'n', 't', '{a,"b \\"c\\""}', row('a', ' ')::pair, '{"x y"}', array['{1,2}'::ints], '-1 year +2 days', '24:00+15:59', '{[1,3),[7,9)}'
       from generate_series(1, count) n $$;
     select fill(10)`,
    'select fill(5)',
    'select fill(500)',
    'update t set id = id',
  ],
  'names that need care': [
    `create schema "a.""b"; create table "a.""b"."$1 \\ '" ("u" int primary key, "mask" text, "ordinal" text, "t" text, "c1" text);
     create table ${'é'.repeat(31)}1 (id serial primary key); create table ${'é'.repeat(31)}2 (id serial primary key)`,
    `insert into "a.""b"."$1 \\ '" values ((random() * 1e9)::int, ${LARGE_VALUE}); insert into ${'é'.repeat(31)}2 default values`,
    `update "a.""b"."$1 \\ '" set t = 'x'`,
    `update "a.""b"."$1 \\ '" set u = u + 1`,
  ],
};

describe.concurrent('the destination equals the source', () => {
  test.for(Object.entries(HISTORIES))('after %s', async ([, [setup, ...changes]], context) => {
    const pipeline = await livePipeline(setup, { context });
    for (const change of changes) {
      await pipeline.source.query(change);
      await pipeline.converge();
    }
    await pipeline.stop();
    await pipeline.source.run(...changes);
    pipeline.start();
    await pipeline.converge();
    expect(pipeline.events.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test('or the table says that a name is too long in the encoding there', async (context) => {
    const source = await newSourceDatabase(`encoding 'LATIN1' locale 'C'`);
    const pipeline = await newPipeline(`create table t (id int primary key, ${'é'.repeat(40)} text)`, {
      source,
      context,
    });
    pipeline.start();
    expect((await pipeline.untilTable('t', 'error')).failure.summary).toContain('longer than 63 bytes');
  });

  test('or only the table stops that has a character which UTF-8 lacks', async (context) => {
    const source = await newSourceDatabase(`encoding 'WIN1252' locale 'C'`);
    const pipeline = await livePipeline(
      'create table bad (name text); create table good (größe text); create table paused (name text)',
      { source, context },
    );
    await pipeline.pause('paused');
    await pipeline.untilTable('paused', 'paused');
    await source.query(
      String.raw`insert into good values (e'\x80'); insert into bad values (e'\x81'); insert into paused values (e'\xe9')`,
    );
    expect((await pipeline.untilTable('bad', 'error')).failure.summary).toContain('UTF-8');
    await pipeline.stop();
    await pipeline.pause();
    pipeline.start();
    await source.query(String.raw`insert into good values (e'\x9c'); truncate bad`);
    await pipeline.converge();
    expect([pipeline.copiesOf('good'), pipeline.copiesOf('paused')]).toEqual([1, 1]);
  });

  test('whatever the encodings and display settings of either', async (context) => {
    const source = await newSourceDatabase(`encoding 'LATIN1' locale 'C'`);
    const destination = await newDestinationDatabase();
    for (const [database, order] of [
      [source, 'DMY'],
      [destination, 'MDY'],
    ]) {
      await database.run(
        ...[
          `datestyle = 'SQL, ${order}'`,
          'intervalstyle = sql_standard',
          'extra_float_digits = -3',
          'array_nulls = off',
        ].map((setting) => `alter database ${database.name} set ${setting}`),
      );
    }
    const insert = `insert into "tête" values (make_date(2030, 1, 2), make_interval(days => -1, hours => -2), 1 / 3::float8, array[null, 'ñ'])`;
    const pipeline = await livePipeline(`create table "tête" (d date, i interval, f float8, a text[]); ${insert}`, {
      source,
      destination,
      context,
    });
    await source.query(insert);
    await pipeline.converge();
  });

  test('with a table large enough to be copied over several connections', async (context) => {
    const pipeline = await newPipeline(
      `create table t (id int primary key, v text); alter table t set (fillfactor = 10);
       insert into t select n, repeat('x', 500) from generate_series(1, 13000) n`,
      { context, schemaPrefix: 'copy_' },
    );
    const stopWriting = keepWriting(
      pipeline.source,
      `update t set v = md5(v) where id = (select (random() * 13000)::int)`,
    );
    pipeline.start();
    await pipeline.untilTable('t', 'live');
    await stopWriting();
    await pipeline.converge();
    expect(
      await pipeline.destination.value(
        'select count(distinct xmin::text)::int from copy_public.t where length(v) = 500',
      ),
    ).toBe(3);
  });
});

test('a reader never sees part of a transaction, even one that is written in several batches', async () => {
  const pipeline = await livePipeline(BANK);
  const stopWriting = keepWriting(pipeline.source, undefined, 0);
  const huge = pipeline.source.query(
    `insert into ledger select 1, 1 from generate_series(1, 200000); update accounts set balance = balance + 200000 where id = 1`,
  );
  const reader = await pipeline.destination.connect();
  const seen = [];
  await eventually(
    async () => {
      const { rows } = await reader.query(
        `select (${BOOKS_BALANCE}) as balanced, (select balance from accounts where id = 1)`,
      );
      seen.push(rows[0].balanced);
      expect(rows[0].balance).toBeGreaterThanOrEqual(200000);
    },
    { everyMs: 1 },
  );
  await Promise.all([huge, stopWriting(), reader.end()]);
  expect(seen).not.toContain(false);
  await pipeline.converge();
});

test('a publication of inserts alone keeps the latest row for a key that returns', async () => {
  const pipeline = await livePipeline(
    `create table t (id int primary key, v text); insert into t values (1, 'a'); create publication p for table t with (publish = 'insert')`,
  );
  await pipeline.source.run(
    `delete from t`,
    `insert into t values (1, 'b')`,
    `delete from t`,
    `insert into t values (1, 'c')`,
  );
  await pipeline.converge();
});

test('a table excluded from initial sync gains the rows that change, with their large values', async () => {
  const pipeline = await newPipeline(
    `create table t (id int primary key, n int, body text); insert into t select n, 0, ${LARGE_VALUE} from generate_series(1, 4) n`,
    { settings: { initialSync: { mode: 'none' } } },
  );
  pipeline.start();
  await pipeline.untilTable('t', 'live');
  await pipeline.source.run(
    'update t set n = 1 where id = 1',
    'update t set id = 20 where id = 2',
    'delete from t where id = 3',
  );
  const rows = 'select id, n, md5(body) from t where id <> 4 order by id';
  await eventually(async () =>
    expect(await pipeline.destination.query(rows)).toEqual(await pipeline.source.query(rows)),
  );
  expect(await pipeline.destination.value('select count(*)::int from t')).toBe(2);
});

test('an extension type is kept where the destination has the extension, and is text where not', async () => {
  const destination = await newDestinationDatabase();
  await destination.query('create schema ext; create extension ltree schema ext');
  const pipeline = await livePipeline(
    `create extension ltree; create extension citext; create table t (k ltree primary key, c citext); insert into t values ('a.b', 'X')`,
    { destination },
  );
  await pipeline.source.query(`update t set c = 'x'`);
  await pipeline.converge();
  expect(await destination.query('select pg_typeof(k)::text as k, pg_typeof(c)::text as c from t')).toEqual([
    { k: 'ext.ltree', c: 'text' },
  ]);
});
