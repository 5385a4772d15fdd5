import { describe, expect, test } from 'vitest';
import { eventually } from '@/lib/testing/eventually';
import { postgresMajor } from '@/lib/testing/shared-servers';
import { LARGE_VALUE, livePipeline, newPipeline } from '@/lib/testing/test-pipeline';
import { isThorough } from '@/lib/testing/thorough';

const TABLE = `create type mood as enum ('calm'); create type pair as (a int);
  create table t (id int primary key, a varchar(5), b int, m mood, p pair);
  insert into t values (1, 'one', 1, 'calm', row(1)), (2, 'two', 2, null, null);`;
const LISTED = `${TABLE} create publication p for table t (id, a) where (id < 2);`;
const PARTITIONED = `create table t (id int primary key, v text) partition by range (id);
  create table t0 partition of t for values from (0) to (10); create table t1 partition of t for values from (10) to (20);
  create table rest partition of t default; create table loose (id int primary key, v text);
  insert into t values (1, 'a'), (11, 'b'), (99, 'z'); insert into loose values (21, 'c');
  create publication p for table t with (publish_via_partition_root = true);`;
const KEYED_BY_LEAF = `create table t (id int not null, day int) partition by list (day);
  create table t1 partition of t (primary key (id)) for values in (1); create table t2 partition of t (primary key (id)) for values in (2);
  insert into t values (1, 1), (2, 2);`;
/** With no TOAST table. */
const NARROW = 'create table t (id int primary key, n int); insert into t values (1, 1), (2, 2);';
const NESTED = `create type mood as enum ('calm', 'a "b", c'); create type span as range (subtype = mood);
  create type state as (note text, moods mood[], during span); create table t (id int primary key, moods mood[], states state[]);
  insert into t values (1, '{calm}');`;
const TRADE_LABELS = ["'a' to 'c'", "'b' to 'a'", "'c' to 'b'"]
  .map((names) => `alter type mood rename value ${names}`)
  .join(';');
const unlogged = (sql: string) => `alter table t set unlogged; ${sql}; alter table t set logged`;
const isLoad = ({ code }) => code === 'table_copied' || code === 'table_repaired';
const row = (id: number, table = 't') => `insert into ${table} (id) values (${id})`;

const IN_PLACE = {
  'a column added with a constant default': [TABLE, `alter table t add c text[] not null default '{"it''s"}'`],
  'a column added, given another default, and written': [
    TABLE,
    'alter table t add c int default 1',
    'alter table t alter c set default 2',
    row(3),
  ],
  'a column renamed, between rows': [TABLE, row(3), 'alter table t rename a to z', row(4)],
  'a column dropped and a different one added': [TABLE, 'alter table t drop b, add c text', row(3)],
  'several steps, each with rows': [
    TABLE,
    'alter table t add c text',
    row(3),
    'alter table t rename a to z',
    row(4),
    'alter table t drop b',
    row(5),
  ],
  'a column widened, and after a row the key too': [
    `create table t (id varchar(5) primary key, at timestamp(0)); insert into t values (1, now());`,
    'alter table t alter at type timestamp(6)',
    `insert into t values (2, '2030-01-01 00:00:00.123456')`,
    'alter table t alter id type varchar(9)',
  ],
  'columns renamed or added, written, and then widened': [
    TABLE,
    `alter table t rename a to z; alter table t add c varchar(3); update t set z = 'x', c = 'y' where id = 2;
     alter table t alter z type varchar(9), alter c type text`,
  ],
  'columns added and written with the types that were made for them': [
    TABLE,
    `create type size as enum ('s'); create type box2 as (s size); grant usage on type size to public; alter table t add c size[], add d box2;
     update t set c = '{s}', d = row('s') where id = 2`,
  ],
  'a column renamed after a filtered row with a large value changed its key': [
    `create table t (id int primary key, body text); insert into t values (1, ${LARGE_VALUE}); create publication p for table t where (id < 9);`,
    'update t set id = 2; alter table t rename body to text',
  ],
  'an enum label added and used': [TABLE, `alter type mood add value 'é "x"'`, `update t set m = 'é "x"' where id = 2`],
  'a column widened': [TABLE, 'alter table t alter a type text', `update t set a = 'much longer' where id = 2`],
  'a table moved to another schema and renamed': [
    TABLE,
    'create schema s',
    'alter table t set schema s',
    row(3, 's.t'),
    'alter table s.t rename to u',
  ],
  maintenance: [
    `${TABLE} alter table t add c int default 5;`,
    'vacuum full t',
    'reindex table concurrently t',
    `alter type mood add value 'wild'`,
    row(3),
  ],
  'a table with no TOAST table, filled and then vacuumed and clustered': [
    NARROW,
    row(3),
    'vacuum full t',
    'cluster t using t_pkey; grant select on t to public',
    'vacuum freeze analyze',
  ],
  'a table with no index, truncated again and again': [
    'create table t (id int)',
    `truncate t; ${row(1)}`,
    `${row(2)}; truncate t; ${row(3)}`,
  ],
  'a publication given to another owner, and another way to publish the table': [
    `${NARROW} create publication p for table t;`,
    'alter publication p owner to pg_monitor',
    ...(postgresMajor() < 15 ? [] : ['alter publication p add tables in schema public']),
  ],
  'a fresh index for the same primary key': [
    NARROW,
    'update t set n = 0; alter table t add c int',
    'create unique index concurrently fresh on t (id)',
    'alter table t drop constraint t_pkey, add primary key using index fresh; delete from t where id = 1',
    'alter table t alter id type int',
  ],
  'enum labels added and used deep inside values': [
    NESTED,
    `alter type mood add value 'NULL'; alter type mood add value '{(\\)}'; alter type mood add value ''`,
    `insert into t select 2, '[0:1][1:1]={{calm},{NULL}}', array_agg(row('(x,"', array[m, null], span(m, null))::state)
     from unnest(enum_range(null::mood)) m`,
    `alter type mood add value 'later'`,
  ],
  'FULL in place of the default identity': [
    TABLE,
    'alter table t replica identity full',
    'update t set b = 0 where id = 2',
  ],
  'a partition created': [PARTITIONED, 'create table t3 partition of t for values from (30) to (40)', row(31)],
  'a partition attached': [
    PARTITIONED,
    'alter table t attach partition loose for values from (20) to (30)',
    `update t set v = '!' where id = 21`,
  ],
  'a partition made, filled and attached in one transaction': [
    PARTITIONED,
    `create table t3 (like t); ${row(31, 't3')}; alter table t attach partition t3 for values from (30) to (40)`,
  ],
  'an empty partition attached and inserted into, where only partitions have keys': [
    `${KEYED_BY_LEAF} create table t3 (like t1 including all); create publication p for table t with (publish_via_partition_root = true);`,
    'alter table t attach partition t3 for values in (3); insert into t values (3, 3)',
  ],
  'a partition made and filled by an update, where only partitions have keys': [
    KEYED_BY_LEAF,
    'create table t3 partition of t (primary key (id)) for values in (3); update t set day = 3 where id = 1; delete from t2',
  ],
  'a partition made, filled and truncated in one transaction': [
    PARTITIONED,
    `create table t3 partition of t for values from (30) to (40); ${row(31)}; truncate t3; ${row(32)}`,
  ],
  'a partition made, filled and truncated under a savepoint': [
    PARTITIONED,
    `begin; savepoint s; create table t3 partition of t for values from (30) to (40); ${row(31)}; truncate t3; commit`,
  ],
  'a partition given wider bounds, filled and dropped': [
    PARTITIONED,
    `alter table t detach partition t1; alter table t attach partition t1 for values from (10) to (40); ${row(25)}; ${row(35)}; drop table t1`,
    `create table t3 partition of t for values from (30) to (40)`,
    row(31),
  ],
  'a partition created whose bounds the destination could not evaluate': [
    `create type region as enum ('eu', 'us'); create table t (id serial, r region, primary key (id, r)) partition by list (r);
     create table t0 partition of t for values in ('eu'); insert into t (r) values ('eu');`,
    `create table t1 partition of t for values in ('us'); insert into t (r) values ('us')`,
  ],
  'a partition dropped, its range then filled again': [PARTITIONED, 'drop table t1', row(11), row(12)],
  'a partition truncated and refilled': [PARTITIONED, 'truncate t1, rest', row(11)],
  'a partition written while detached': [
    PARTITIONED,
    'alter table t detach partition t1',
    `update t1 set v = 'unseen'`,
    'alter table t attach partition t1 for values from (10) to (20)',
  ],
  'a column added to a partitioned table': [PARTITIONED, 'alter table t add c int default 4', row(2)],
};

const READ_AGAIN = {
  'a volatile default': [TABLE, 'alter table t add c float8 default random()'],
  'a default erased by a rewrite': [TABLE, 'alter table t add c int default 3; cluster t using t_pkey'],
  'values rewritten in the same type': [TABLE, 'alter table t alter b type int using b * 10'],
  'a type changed with no rewrite': [
    `create table t (id int primary key, at timestamp); insert into t values (1, now());`,
    `set timezone = 'UTC'; alter table t alter at type timestamptz`,
  ],
  'two columns trading names': [
    TABLE,
    'alter table t rename a to x; alter table t rename b to a; alter table t rename x to b',
    row(3),
  ],
  'a column dropped and added under its old name': [TABLE, 'alter table t drop p; alter table t add p pair', row(3)],
  "a column written under a dropped one's name, and renamed": [
    TABLE,
    'alter table t drop p; alter table t add p pair; update t set p = row(7); alter table t rename p to q',
  ],
  "a column that had a dropped one's name while a row with no key was deleted": [
    `create table t (id int, a text); alter table t replica identity full; insert into t values (1, 'x'), (2, 'y');`,
    'alter table t drop a; alter table t add a text; delete from t where id = 1; alter table t drop a',
  ],
  'a column that came, had rows, and came again': [
    TABLE,
    'alter table t add c int; update t set c = 1; alter table t drop c; alter table t add c int',
  ],
  'values rewritten under a default': [
    `${TABLE} alter table t alter b set default 0;`,
    'alter table t alter b type int using b * 10',
  ],
  'writes while it was unlogged': [TABLE, `alter table t set unlogged; ${row(3)}; alter table t set logged`],
  'writes while it was unlogged, with no TOAST table, and then VACUUM FULL': [
    NARROW,
    unlogged(`${row(3)}; delete from t where id = 1`),
    'vacuum full t',
  ],
  'a TRUNCATE while it was unlogged': [NARROW, `truncate t; ${row(3)}`, unlogged('truncate t')],
  'a bulk load that truncates it and makes it unlogged in one transaction': [NARROW, `truncate t; ${unlogged(row(3))}`],
  "the publication's options changed and changed back, and then its owner": [
    `${NARROW} create publication p for table t;`,
    `alter publication p set (publish = 'insert'); delete from t where id = 1;
     alter publication p set (publish = 'insert, update, delete, truncate'); alter publication p owner to pg_monitor`,
  ],
  'a label added, used deep inside a value, and renamed': [
    NESTED,
    `alter type mood add value 'typo'`,
    `update t set states = array[row('', '{calm}', '[calm,typo]')::state]; alter type mood rename value 'typo' to 'fixed'`,
  ],
  'a label added, used, renamed and added again': [
    NESTED,
    `alter type mood add value 'new'`,
    `update t set moods = '{new}'`,
    `alter type mood rename value 'new' to 'old'; alter type mood add value 'new'`,
  ],
  'two labels that traded names for a while': [
    `create type mood as enum ('a', 'b'); create table t (id int primary key, m mood); ${row(1)}`,
    `${TRADE_LABELS}; update t set m = 'a'; ${TRADE_LABELS}`,
  ],
  'a field that came, had values, and went': [
    TABLE,
    'alter type pair add attribute z int; update t set p = row(1, 2); alter type pair drop attribute z',
  ],
  'a hash partition made, filled, truncated and filled again in one transaction': [
    'create table t (id int primary key) partition by hash (id)',
    `create table t0 partition of t for values with (modulus 1, remainder 0); insert into t values (1), (2); truncate t0; ${row(1)}`,
  ],
  'a hash partition made, filled and truncated in one transaction': [
    'create table t (id int primary key) partition by hash (id); create table t0 partition of t for values with (modulus 2, remainder 0)',
    'create table t1 partition of t for values with (modulus 2, remainder 1); insert into t select generate_series(1, 9); truncate t1',
  ],
  'a key that was away while rows shared it, with FULL only meanwhile': [
    NARROW,
    `alter table t drop constraint t_pkey, replica identity full; insert into t values (1, 7); delete from t where n = 1;
     alter table t add primary key (id), replica identity default`,
  ],
  'an enum label added, used and renamed': [
    TABLE,
    `alter type mood add value 'typo'`,
    `update t set m = 'typo'; alter type mood rename value 'typo' to 'fixed'`,
  ],
  'a partition refilled, where only partitions have keys': [
    KEYED_BY_LEAF,
    'truncate t1; insert into t values (1, 1), (3, 1)',
  ],
  'a partition attached with a key that another has, where only partitions have keys': [
    `create table t (id int not null, day int) partition by list (day); create table t2 (id int primary key, day int);
     create table t1 partition of t (primary key (id)) for values in (1); insert into t values (1, 1); insert into t2 values (1, 2);
     create publication p for table t with (publish_via_partition_root = true);`,
    'alter table t attach partition t2 for values in (2); delete from t2',
  ],
  'a partition attached again with a key that another has, where only partitions have keys': [
    KEYED_BY_LEAF,
    `alter table t detach partition t2; insert into t2 values (1, 2); alter table t attach partition t2 for values in (2);
     delete from t2 where id = 1`,
  ],
  'a column rewritten and dropped, while rows with no key were deleted': [
    `create table t (id int, cents int); alter table t replica identity full; insert into t values (1, 1), (2, 2);`,
    'alter table t alter cents type int using cents * 100; delete from t where id = 1; alter table t drop cents',
  ],
  'an old column widened and written under the name that a new one then took': [
    `create table t (id int primary key, a varchar(9), z int); insert into t values (1, 'one', 1);`,
    `alter table t drop z; alter table t rename a to b; alter table t alter b type text; update t set b = 'ghost';
     alter table t drop b; alter table t add b text`,
  ],
  "an identity's index that was away while rows shared its key": [
    `create table t (id int not null, v text); create unique index i on t (id); alter table t replica identity using index i;
     insert into t values (1, 'old');`,
    `alter table t replica identity full; drop index i; insert into t values (1, 'new'); delete from t where v = 'old';
     create unique index i on t (id); alter table t replica identity using index i`,
  ],
  'a label renamed after a new column of arrays was written': [
    `create type mood as enum ('calm'); create table t (id int primary key); ${row(1)}`,
    `alter table t add c mood[]; update t set c = '{calm}'; alter type mood rename value 'calm' to 'still'`,
  ],
  'a label renamed and added again after a new column was written': [
    `create type mood as enum ('calm'); create table t (id int primary key); ${row(1)}`,
    `alter table t add c mood; update t set c = 'calm'; alter type mood rename value 'calm' to 'still'; alter type mood add value 'calm'`,
  ],
  "a table that was written while it was another's partition": [
    `create table root (id int primary key) partition by range (id); create table t (id int primary key); ${row(1)}`,
    `alter table root attach partition t default; ${row(2, 'root')}; alter table root detach partition t`,
  ],
  'a row with no key deleted from a partition that was not yet FULL': [
    `create table t (id int not null, day int) partition by list (day);
     create table t1 partition of t for values in (1); alter table t1 replica identity full;`,
    `create table t2 partition of t (primary key (id)) for values in (2)`,
    `insert into t values (2, 2); delete from t; alter table t2 replica identity full`,
  ],
  'an enum label renamed': [TABLE, `alter type mood rename value 'calm' to 'still'`],
  'a field added to a composite type': [TABLE, 'alter type pair add attribute z int'],
  'another key': [TABLE, 'alter table t drop constraint t_pkey, add primary key (b)', 'update t set id = 7'],
  'a key that was away while rows shared it': [
    `${TABLE} alter table t replica identity full;`,
    `alter table t drop constraint t_pkey; insert into t values (1, 'dup'); delete from t where a = 'one'; alter table t add primary key (id)`,
  ],
  'a table made again': [TABLE, 'drop table t; create table t (id text primary key, other date)', row(5)],
  'a table replaced by renaming': [
    `${TABLE} create table fresh (id int primary key); ${row(9, 'fresh')};`,
    'alter table t rename to spare; alter table fresh rename to t; alter table spare rename to fresh',
    row(10),
  ],
  'a wider filter and column list': [LISTED, 'alter publication p set table t'],
  'a narrower column list': [LISTED, 'alter publication p set table t (id)'],
  'time outside the publication': [
    LISTED,
    'alter publication p drop table t',
    `update t set a = 'away'`,
    'alter publication p add table t (id, a) where (id < 2)',
  ],
  'a publication made again': [
    `${TABLE} create publication p for table t;`,
    'drop publication p',
    row(3),
    'create publication p for table t',
    row(4),
  ],
  'a hash partition truncated': [
    `create table t (id int primary key) partition by hash (id); create table t0 partition of t for values with (modulus 2, remainder 0);
     create table t1 partition of t for values with (modulus 2, remainder 1); insert into t select generate_series(1, 9);`,
    'truncate t0',
  ],
  'a partition that came, had rows, and went': [
    PARTITIONED,
    `create table t3 partition of t for values from (30) to (40); ${row(31)}; drop table t3`,
  ],
};

// As an option, because `describe.concurrent.for` runs its tests one at a time.
describe.for(['streaming', 'stopped'])('while %s', { concurrent: true }, (when) => {
  // Each history takes a pipeline of its own, so an ordinary run plays it in one of the two ways.
  const share = (histories) =>
    Object.entries(histories).filter((_, index) => isThorough || index % 2 === (when === 'stopped' ? 1 : 0));

  async function play(context, [setup, ...changes]: string[]) {
    const pipeline = await livePipeline(setup, { context });
    if (when === 'stopped') await pipeline.stop();
    await pipeline.source.run(...changes);
    if (when === 'stopped') pipeline.start();
    return pipeline;
  }

  test.for(share(IN_PLACE))('%s costs no copy or repair', async ([, history], context) => {
    const pipeline = await play(context, history);
    await pipeline.converge();
    // A verdict of equal shows that the engine, too, has seen the last change and found nothing left to do.
    await eventually(async () => expect(Object.values(await pipeline.verify())).toMatchObject([{ result: 'equal' }]));
    expect(pipeline.events.filter(isLoad)).toHaveLength(1);
    expect(pipeline.events.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test.for(share(READ_AGAIN))('%s is noticed and put right', async ([, history], context) => {
    const pipeline = await play(context, history);
    await eventually(() => expect(pipeline.loadsOf('t')).toBeGreaterThan(1));
    await pipeline.converge();
  });
});

describe.concurrent('a copy that is needed', () => {
  const REWRITE = 'alter table t alter b type int using b * 10';

  test.for([
    ['On schema change is error', { onSchemaChange: 'error' }, 'schema_changed'],
    ['the table is over the limit', { maxAutomaticCopyBytes: 1000 }, 'copy_too_large'],
  ])('waits for a restart when %s', async ([, settings, code], context) => {
    const pipeline = await livePipeline(`${TABLE} create table other (id int primary key)`, { settings, context });
    await pipeline.source.run(REWRITE, row(1, 'other'));
    expect((await pipeline.untilTable('t', 'error')).failure).toMatchObject({ code, nextRetryAt: null });
    await pipeline.converge({ except: ['t'] });
    expect(await pipeline.destination.value('select sum(b)::int from t')).toBe(3);
    await pipeline.restartTable('t');
    await pipeline.converge();
  });

  test('is not made over and over for rows that pass between partitions under one key', async (context) => {
    const pipeline = await livePipeline(`${KEYED_BY_LEAF} insert into t select generate_series(3, 5), 1`, { context });
    const pass = (id) => pipeline.source.query(`insert into t2 values (${id}, 2); delete from t1 where id = ${id}`);
    for (const id of [1, 3, 4]) await pass(id).then(() => pipeline.converge());
    await pass(5);
    expect((await pipeline.untilTable('t', 'error')).failure).toMatchObject({ code: 'copy_repeats' });
    await pipeline.source.query('alter table t1 replica identity full; alter table t2 replica identity full');
    await pipeline.restartTable('t');
    await pipeline.source.query('insert into t1 values (2, 1); delete from t2 where id = 2');
    await pipeline.converge();
  });

  test('never empties a table that is excluded from initial sync', async (context) => {
    const pipeline = await newPipeline(TABLE, { settings: { initialSync: { mode: 'none' } }, context });
    pipeline.start();
    await pipeline.untilTable('t', 'live');
    await pipeline.source.query(row(3));
    await eventually(async () => expect(await pipeline.destination.query('select id from t')).toEqual([{ id: 3 }]));
    await pipeline.source.query(REWRITE);
    expect((await pipeline.untilTable('t', 'error')).failure.code).toBe('copy_excluded');
    expect(await pipeline.destination.query('select id from t')).toEqual([{ id: 3 }]);
  });

  test("keeps users' views, indexes and columns", async (context) => {
    const pipeline = await livePipeline(TABLE, { context });
    await pipeline.destination.query(
      `create view v as select id, b from t; create index mine on t (b); alter table t add seen bool default true`,
    );
    await pipeline.source.query(REWRITE);
    await eventually(async () => expect(await pipeline.destination.value('select sum(b)::int from v')).toBe(30));
    expect(await pipeline.destination.value(`select bool_and(seen) and to_regclass('mine') is not null from t`)).toBe(
      true,
    );
  });
});

test('VACUUM FULL while stopped costs nothing for a table with no TOAST table that was filled after its copy', async () => {
  const pipeline = await livePipeline('create table t (id int primary key)');
  const xid = await pipeline.source.value(`${row(1)} returning xmin::text::float8`);
  const horizon = `select (record #>> '{shape,fileHistory,horizonXid}')::float8 from _tailrace.table_records`;
  await eventually(async () => expect(await pipeline.destination.value(horizon)).toBeGreaterThan(xid));
  await pipeline.stop();
  await pipeline.source.query('vacuum full t');
  pipeline.start();
  await pipeline.converge();
  await eventually(async () => expect(Object.values(await pipeline.verify())).toMatchObject([{ result: 'equal' }]));
  expect(pipeline.loadsOf('t')).toBe(1);
});

test('tables join and leave the list with the publication, and what was copied stays', async () => {
  const pipeline = await livePipeline(
    `${TABLE} create table later (id int primary key); create publication p for table t`,
  );
  const open = await pipeline.source.connect();
  await open.query(`begin; ${row(1, 'later')}`);
  await pipeline.source.query('alter publication p set table later');
  await pipeline.untilTable('later', 'queued');
  await open.query(`${row(2, 'later')}; commit`);
  await open.end();
  await pipeline.converge();
  expect(pipeline.tables.map(({ name }) => name)).toEqual(['later']);
  expect(await pipeline.destination.value('select count(*)::int from t')).toBe(2);
});

describe.concurrent('other tables', () => {
  test('go on, start and change while a filtered or partitioned table is locked', async (context) => {
    const pipeline = await livePipeline(
      `create table plain (id int primary key); create table later (id int primary key); ${PARTITIONED}
       alter publication p add table plain, loose`,
      { context },
    );
    await pipeline.stop();
    await pipeline.source.run('alter table plain add c int default 1', row(1, 'plain'));
    const locker = await pipeline.source.connect();
    // A lock in this mode takes a transaction ID, so no slot can be made meanwhile; the stream needs none.
    await locker.query('begin; lock table t1, loose');
    pipeline.start();
    await eventually(async () =>
      expect(await pipeline.destination.query('select * from plain')).toEqual([{ id: 1, c: 1 }]),
    );
    await locker.query('truncate t1; commit');
    await locker.end();
    await pipeline.converge();
    expect(pipeline.events.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test('take over a name in the transaction that frees it, with no copy', async (context) => {
    const pipeline = await livePipeline(`create table fresh (id int primary key); ${row(9, 'fresh')}; ${TABLE}`, {
      context,
    });
    await pipeline.source.query('alter table t rename to t_old; alter table fresh rename to t');
    await pipeline.converge();
    expect(pipeline.events.filter(isLoad)).toHaveLength(2);
  });
});

describe.concurrent('a partition', () => {
  test.for([
    'for table t with (publish_via_partition_root = true)',
    'for table t',
    'for all tables with (publish_via_partition_root = true)',
  ])('that the stream has met is followed after ATTACH and DETACH, %s', async (published, context) => {
    const pipeline = await livePipeline(
      `create table t (id int primary key) partition by range (id); create table t0 partition of t default;
       create table t1 (id int primary key); create publication p ${published}`,
      { context },
    );
    for (const sql of [
      `${row(11, 't1')}; alter table t attach partition t1 for values from (10) to (20)`,
      row(12),
      'alter table t detach partition t1',
      `${row(13, 't1')}; ${row(1)}`,
      `${row(14, 't1')}; ${row(2)}`,
    ]) {
      await pipeline.source.query(sql);
      await pipeline.converge();
    }
    expect(pipeline.events.filter(({ level }) => level === 'error')).toEqual([]);
  });

  test('that is unlogged stops its table with the reason', async (context) => {
    const pipeline = await livePipeline(PARTITIONED, { context });
    await pipeline.source.query('create unlogged table t3 partition of t for values from (30) to (40)');
    expect((await pipeline.untilTable('t', 'error')).failure.summary).toContain('unlogged');
    await pipeline.source.run(row(31), 'alter table t3 set logged');
    await pipeline.converge();
  });

  test('that is dropped leaves its rows where the publication leaves out deletes', async (context) => {
    const pipeline = await livePipeline(`${PARTITIONED} alter publication p set (publish = 'insert')`, { context });
    await pipeline.source.query(
      'drop table t1; truncate t0; alter table t attach partition loose for values from (20) to (30)',
    );
    const ids = 'select array_agg(id order by id) from t';
    await eventually(async () => expect(await pipeline.destination.value(ids)).toEqual([1, 11, 21, 99]));
  });

  test('that is over the largest automatic copy waits for that to be raised', async (context) => {
    const pipeline = await livePipeline(PARTITIONED, { settings: { maxAutomaticCopyBytes: 1000 }, context });
    await pipeline.source.query('alter table t attach partition loose for values from (20) to (30)');
    expect((await pipeline.untilTable('t', 'error')).failure.code).toBe('copy_too_large');
    await pipeline.stop();
    pipeline.assignment.settings.maxAutomaticCopyBytes = 1e6;
    pipeline.start();
    await pipeline.converge();
    expect(pipeline.loadsOf('t')).toBe(1);
  });
});
