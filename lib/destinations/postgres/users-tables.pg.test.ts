import { describe, expect, test } from 'vitest';
import { destinationAdmin } from '@/lib/destinations/registry';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { livePipeline, newPipeline } from '@/lib/testing/test-pipeline';
import { useYen } from '@/lib/testing/yen';

const ITEMS = `create table items (id int primary key, name text, n int);
  insert into items select n, 'item ' || n, n from generate_series(1, 100) n;`;
const DEFINITION = `select array(select concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated)
  from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped order by attnum)
  || array(select pg_get_indexdef(indexrelid) from pg_index where indrelid = $1::regclass order by 1)`;

const failureOf = async (pipeline, name) => (await pipeline.untilTable(name, 'error')).failure;
const sqlOf = ({ hint }) => hint.split('\n\n')[1];

/** A pipeline that may replace the rows of the tables that `existing` makes. */
async function pipelineInto(existing, sql, setup) {
  const pipeline = await newPipeline(sql, setup);
  await pipeline.destination.query(existing);
  await pipeline.consentTo(...(await pipeline.inspect()).existing.map(({ table }) => table.name));
  return pipeline;
}

describe.concurrent('a copy into a table that exists', () => {
  test("writes only the rows that are wrong, and keeps the values in a user's column", async (context) => {
    const pipeline = await livePipeline(
      `${ITEMS} create table lines (doc json, n int); insert into lines values ('{}', 1), ('{}', 1), ('{ }', 1), (null, null)`,
      { context, ownColumns: ['mine'] },
    );
    const { destination } = pipeline;
    await destination.query(`alter table items add mine int; update items set mine = id; create unique index on items (name);
      update items set name = 'spare' where id = 1; update items set name = 'item 1' where id = 2; update items set name = 'item 2' where id = 1;
      delete from items where id = 3; insert into items values (0, 'extra'); create table my_items () inherits (items); insert into my_items values (-1);
      insert into lines values ('{}', 1), ('{}', 2); delete from lines where doc is null`);
    const since = await destination.value('select txid_current()::text');
    for (const name of ['items', 'lines']) await pipeline.restartTable(name);
    await eventually(() => expect(pipeline.copiesOf('items') + pipeline.copiesOf('lines')).toBe(4));
    const written = (table, column) =>
      destination.value(
        `select array_agg(${column} order by ${column}) from only ${table} where xmin::text::int8 > $1`,
        [since],
      );
    expect([await written('items', 'id'), await written('lines', 'n')]).toEqual([[1, 2, 3], [null]]);
    expect(await destination.value('select count(*)::int from only items where mine = id')).toBe(99);

    await pipeline.source.query('update items set id = 500 where id = 5; delete from items where id = 6');
    await eventually(async () => expect(await destination.value('select mine from items where id = 500')).toBe(5));
    await pipeline.source.query('truncate items');
    await eventually(async () => expect(await destination.query('select id from items')).toEqual([{ id: -1 }]));
    await pipeline.converge({ except: ['items'] });
  });

  test("is not needed for a repair in which rows trade the values of a user's unique index", async (context) => {
    const pipeline = await livePipeline(ITEMS, { context, ownColumns: ['mine'] });
    await pipeline.destination
      .query(`alter table items add mine int; update items set mine = id; create unique index on items (name);
      update items set name = 'spare' where id = 1; update items set name = 'item 1' where id = 2; update items set name = 'item 2' where id = 1`);
    await pipeline.repair('items');
    await pipeline.converge();
    expect(pipeline.copiesOf('items')).toBe(1);
    expect(await pipeline.destination.value('select count(*)::int from items where mine = id')).toBe(100);
  });

  test('keeps indexes and grants through renames that come with a rewrite, a restart or a lost slot', async (context) => {
    const pipeline = await livePipeline(ITEMS, {
      context,
      ownColumns: ['mine'],
      settings: { invalidatedSlotBehavior: 'recreate' },
    });
    const { source, destination } = pipeline;
    await destination.query(`create index by_n on items (n); grant select (n) on items to public;
      alter table items add mine int; update items set mine = id`);
    const expectKept = async (table, column) => {
      await pipeline.converge();
      expect(await destination.value(`select pg_get_indexdef('by_n'::regclass)`)).toContain(
        `${table} USING btree (${column})`,
      );
      expect(await destination.value(`select has_column_privilege('public', $1, $2, 'select')`, [table, column])).toBe(
        true,
      );
      expect(await destination.value(`select count(mine)::int from ${table}`)).toBe(100);
    };
    await source.query(`alter table items rename n to amount; alter table items rename to goods;
      alter table goods add token uuid default gen_random_uuid(), alter id type int8`);
    await expectKept('goods', 'amount');

    await pipeline.stop();
    await source.query(`alter table goods rename amount to spare; alter table goods rename name to amount; alter table goods rename spare to name;
      alter table goods drop constraint items_pkey, add uid uuid primary key default gen_random_uuid()`);
    await pipeline.restartTable('goods');
    await expectKept('goods', 'name');

    await pipeline.stop();
    await eventually(() =>
      source.query('select pg_drop_replication_slot($1)', [mainSlotName(pipeline.assignment.pipelineId)]),
    );
    await source.query(
      `alter table goods rename name to total; alter table goods alter amount type int using length(amount); alter table goods rename to wares`,
    );
    pipeline.start();
    await expectKept('wares', 'total');
  });

  test("keeps a user's values when the key is retyped, and when a renamed table's name is used again", async (context) => {
    const pipeline = await livePipeline(
      `create table t (id numeric(8, 2) primary key, name text); insert into t values (1, 'a'), (2, 'b')`,
      { context, ownColumns: ['mine'] },
    );
    await pipeline.destination.query('alter table t add mine text; update t set mine = name');
    for (const [table, migration] of [
      ['t', 'alter table t alter id type int8'],
      ['t', 'alter table t alter id type uuid using gen_random_uuid()'],
      [
        'old_t',
        `alter table t rename to old_t; alter table old_t add u uuid default gen_random_uuid(); create table t (id int)`,
      ],
    ]) {
      await pipeline.source.query(migration);
      await pipeline.converge();
      expect(await pipeline.destination.value(`select count(*)::int from ${table} where mine = name`)).toBe(2);
    }
  });

  test("is not needed when a user's own column goes, nor when a key changes beside a unique index", async (context) => {
    const pipeline = await livePipeline(ITEMS, { context, ownColumns: ['mine'] });
    await pipeline.destination.query('alter table items add mine int; create unique index on items (name)');
    await pipeline.source.query('update items set n = 0');
    await pipeline.converge();
    await pipeline.destination.query('alter table items drop mine');
    await pipeline.source.query(
      `update items set name = 'other' where id = 2; update items set id = 0, name = 'item 2' where id = 1`,
    );
    await pipeline.converge();
    expect([pipeline.copiesOf('items'), pipeline.table('items').incidentCount]).toEqual([1, 0]);
  });

  test("never writes a new column into a user's own of that name", async (context) => {
    const pipeline = await livePipeline(ITEMS, { context, ownColumns: ['own_note'] });
    await pipeline.destination.query(`alter table items add note text default 'mine', add empty int`);
    await pipeline.source.query(
      `alter table items add empty int default 5, add note text; update items set note = 'theirs'`,
    );
    const failure = await failureOf(pipeline, 'items');
    expect(failure).toMatchObject({ code: 'destination_column_exists', summary: expect.stringContaining('"note"') });
    await pipeline.destination.query(sqlOf(failure));
    await pipeline.converge();
    expect(await pipeline.destination.value(`select count(*)::int from items where own_note = 'mine'`)).toBe(100);
  });

  test('mends a table or a column that was dropped or narrowed, whoever notices, as that is no schema change', async (context) => {
    const names = ['streamed', 'verified', 'dropped', 'narrowed'];
    const forEach = (sql, some = names) => some.map((name) => sql.replaceAll('TABLE', name)).join(';');
    const pipeline = await livePipeline(forEach('create table TABLE (id int primary key, n numeric)'), {
      context,
      settings: { onSchemaChange: 'error' },
    });
    await pipeline.source.query(forEach('insert into TABLE values (1, 1.5)'));
    await pipeline.converge();
    await pipeline.destination.query(
      'alter table streamed drop n; alter table verified drop n; drop table dropped; alter table narrowed alter n type numeric(5, 0)',
    );
    await pipeline.source.query(forEach('insert into TABLE values (2, 2.5)', ['streamed', 'dropped', 'narrowed']));
    await pipeline.converge({ except: ['verified'] });
    expect((await pipeline.verify()).verified).toMatchObject({
      result: 'different',
      reason: expect.stringContaining('"n"'),
    });
    await pipeline.converge();
    expect(pipeline.tables.filter(({ incidentCount }) => incidentCount > 0)).toEqual([]);
  });
});

describe.concurrent("a user's table", () => {
  test('is written as it is, through changes, a restart and a migration', async (context) => {
    const mood = `create type mood as enum ('sad', 'glad');`;
    const pipeline = await pipelineInto(
      `${mood} create table m (id int8 generated always as identity primary key, ticket int generated always as identity,
         mood mood, flag text, price numeric(12, 3), old varchar(5), twice int8 generated always as (id * 2) stored, note text);
       create index on m (twice); insert into m (note) values ('mine'), ('goes with its row');
       create table ids (id int generated always as identity primary key); create table bare (id int, n int); insert into bare values (1, 0), (1, 0)`,
      `${mood} create table m (id int primary key, ticket int, mood mood, flag bool, price numeric(6, 1), old varchar(5));
       insert into m values (1, 1, 'sad', true, 1.5, 'a'); create table ids (id int primary key); insert into ids values (1);
       create table bare (id int primary key, n int); insert into bare values (1, 1)`,
      { context },
    );
    const { source, destination } = pipeline;
    const before = await destination.value(DEFINITION, ['m']);
    const expectEqual = async () => {
      await pipeline.converge({ except: ['m'] });
      await pipeline.untilTable('m', 'live');
      expect(await pipeline.verify()).toMatchObject({ m: { result: 'equal' } });
    };
    expect((await pipeline.inspect()).problems).toEqual([]);
    pipeline.start();
    await expectEqual();
    await source.run(
      `insert into m select n, n, 'glad', false, n / 10.0 from generate_series(2, 300) n; update ids set id = 2; update bare set n = 2`,
      'update m set ticket = -ticket where id < 3; update ids set id = id',
    );
    await expectEqual();
    await source.query('update m set ticket = 0, mood = null where id = 1');
    await expectEqual();
    await destination.query('update m set price = 0 where id = 1');
    await pipeline.restartTable('m');
    await eventually(() => expect(pipeline.copiesOf('m')).toBe(2));
    await source.query('alter table m drop old; update m set price = 2.5');
    await expectEqual();
    expect(await destination.value(DEFINITION, ['m'])).toEqual(before);
    expect(await destination.query('select id, note from m where note is not null')).toEqual([
      { id: '1', note: 'mine' },
    ]);

    await source.query('alter table m alter price type numeric(20, 1)');
    const failure = await failureOf(pipeline, 'm');
    expect(failure).toMatchObject({ code: 'destination_column_unfit', summary: expect.stringContaining('"price"') });
    await destination.query(sqlOf(failure));
    await expectEqual();
  });

  test('is refused only for columns that cannot do, each with SQL that cures it', async (context) => {
    const pipeline = await pipelineInto(
      `create type mood as enum ('sad'); create domain short as varchar(3); create type pair as (n numeric(5, 0)); create type same as (n numeric);
       create table t (id int primary key, big int, at timestamp(0), mood mood, name short, twice int generated always as (id) stored,
         pair pair, same same, needed int not null, filled int not null default 0, fine text)`,
      `create type mood as enum ('sad', 'glad'); create type pair as (n numeric);
       create table t (id int primary key, big int8, at timestamp, mood mood, name text, twice int, fine date, missing int, pair pair, same pair); insert into t values (1)`,
      { context, ownColumns: ['needed', 'filled'] },
    );
    const { problems } = await pipeline.inspect();
    expect(problems.map(({ message }) => /"(\w+)"/.exec(message)[1])).toEqual([
      'big',
      'at',
      'mood',
      'name',
      'twice',
      'pair',
      'needed',
    ]);
    await pipeline.destination.run(...problems.map(({ sql }) => sql));
    expect((await pipeline.inspect()).problems).toEqual([]);
    pipeline.start();
    await pipeline.converge();
  });

  test('that is made after a consent is not covered by it, until a new one is given', async (context) => {
    const pipeline = await pipelineInto('create table items (id int primary key)', ITEMS, { context });
    pipeline.start();
    await pipeline.converge();
    await pipeline.source.query('alter table items rename to old_items');
    await pipeline.converge();
    await pipeline.destination.query('create table items (id int primary key); insert into items values (-1)');
    await pipeline.source.query('create table items (id int primary key)');
    expect((await failureOf(pipeline, 'items')).code).toBe('destination_table_exists');
    expect(await pipeline.destination.query('table items')).toEqual([{ id: -1 }]);
    await pipeline.stop();
    await pipeline.consentTo('items');
    pipeline.start();
    await pipeline.converge();
  });

  test('that an earlier pipeline made follows the source as before', async (context) => {
    const pipeline = await livePipeline(ITEMS, { context });
    await pipeline.stop();
    const settings = { type: 'postgres', connection: pipeline.destination.settings, schemaPrefix: '' };
    await destinationAdmin(settings).forget(pipeline.assignment.pipelineId);
    await pipeline.source.query('alter table items alter n type int8, add note text');
    await pipeline.destination.query('alter table items add note int default 0');
    const { problems } = await pipeline.inspect();
    expect(problems).toMatchObject([{ message: expect.stringContaining('"note"') }]);
    await pipeline.destination.query('alter table items drop note');
    await pipeline.consentTo('items');
    pipeline.start();
    await pipeline.converge();
    await pipeline.source.query('alter table items drop name');
    await pipeline.converge();
  });
});

describe.concurrent('money', () => {
  const PRICES = `create type entry as (price money);
    create table t (price money primary key, prices money[], entry entry); insert into t values (1500, array[1234::money, null], row(1500));`;

  test('with no decimals arrives as its amount, wherever it stands', async (context) => {
    const source = await newSourceDatabase();
    await useYen(source, context);
    const pipeline = await newPipeline(PRICES, { source, context });
    pipeline.start();
    await pipeline.untilTable('t', 'live');
    await source.query(
      `alter table t add fee money default 2000::money; update t set price = -70; insert into t values (5, array[5000::money])`,
    );
    await eventually(async () =>
      expect(await pipeline.destination.value('select array_agg(t::text order by price) from t')).toEqual([
        '(-70,"{1234,NULL}","(""￥1,500"")",2000)',
        '(5,{5000},,2000)',
      ]),
    );
    expect(await pipeline.verify()).toMatchObject({ t: { result: 'equal' } });
  });

  test('with two decimals keeps them at a destination whose currency has none', async (context) => {
    const destination = await newDestinationDatabase();
    await useYen(destination, context);
    const pipeline = await newPipeline(PRICES, { destination, context });
    pipeline.start();
    await pipeline.untilTable('t', 'live');
    await pipeline.source.query(
      `alter table t add fee money default 0.5::money; insert into t select -1000.25 * n from generate_series(1, 300) n`,
    );
    const expectAmounts = () =>
      eventually(async () =>
        expect(await destination.query('select min(price), max(price), max(fee) as fee from t')).toEqual([
          { min: '-300075.00', max: '1500.00', fee: '0.50' },
        ]),
      );
    await expectAmounts();
    expect(await pipeline.verify()).toMatchObject({ t: { result: 'equal' } });
    await destination.query('update t set fee = 9');
    await pipeline.restartTable('t');
    await expectAmounts();
  });
});
