import { describe, expect, test, vi } from 'vitest';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { eventually } from '@/lib/testing/eventually';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { LARGE_VALUE, newPipeline } from '@/lib/testing/test-pipeline';
import { inspectExistingTables } from './existing-tables';

const DEFINITIONS = `select array(
  select concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef)
  from pg_attribute join pg_class c on c.oid = attrelid where relnamespace = 'public'::regnamespace and attnum > 0 and not attisdropped
  union all select concat_ws(' ', conrelid::regclass, conname) from pg_constraint where connamespace = 'public'::regnamespace order by 1)`;

const troubled = (pipeline) => pipeline.tables.filter(({ incidentCount }) => incidentCount > 0).map(({ name }) => name);

const failureOf = async (pipeline, name) => (await pipeline.untilTable(name, 'error')).failure;
const sqlOf = ({ hint }) => hint.split('\n\n')[1];

/** Both sides have `schema`, and the source has `rows` too. */
async function pipelineInto(schema, rows, setup) {
  const pipeline = await newPipeline(`${schema}; ${rows}`, setup);
  await pipeline.destination.query(schema);
  await pipeline.consentTo(...(await pipeline.inspect()).existing.map(({ table }) => table.name));
  return pipeline;
}

const partitioned = (
  name,
  key = '',
) => `create table ${name} (id int not null, day int not null, note text ${key}) partition by range (day);
  create table ${name}_a partition of ${name} for values from (0) to (10);
  create table ${name}_b partition of ${name} for values from (10) to (20);
  create table ${name}_c partition of ${name} for values from (20) to (30);`;

describe.concurrent('a partitioned table', () => {
  test('is copied, changed, compared, repaired and emptied, whatever its key', async (context) => {
    const names = ['keyed', 'keyless', 'by_leaf', 'bare'];
    const each = (sql) => names.map((name) => sql.replaceAll('TABLE', name)).join(';');
    const leaves = (name, action) => ['', '_a', '_b', '_c'].map((leaf) => `alter table ${name}${leaf} ${action};`);
    const pipeline = await pipelineInto(
      `${partitioned('keyed', ', primary key (id, day)')} ${partitioned('bare', ', primary key (id, day)')}
       ${partitioned('keyless')} ${leaves('keyless', 'replica identity full').join('')}
       ${partitioned('by_leaf')} ${leaves('by_leaf', 'add primary key (id)').slice(1).join('')}`,
      each(`insert into TABLE select n, n % 30, 'n' from generate_series(1, 90) n`),
      { context },
    );
    const { source, destination } = pipeline;
    await destination.query(
      `alter table bare drop constraint bare_pkey; ${each(`insert into TABLE values (1, 25, 'old')`)}`,
    );
    const before = await destination.value(DEFINITIONS);
    pipeline.start();
    await pipeline.converge();
    await source.run(
      each(`update TABLE set note = ${LARGE_VALUE} where id = 2; delete from TABLE where id in (1, 11)`),
      each(`update TABLE set day = 15 where id = 3; update TABLE set id = -id where id in (2, 12)`),
      each(`insert into TABLE select n, n % 30, 'more' from generate_series(100, 400) n`),
    );
    await pipeline.converge();
    await destination.query(
      each(`insert into TABLE values (1000, 15, 'extra'); update TABLE set note = 'wrong' where id = 5`),
    );
    for (const name of names) await pipeline.repair(name);
    await pipeline.converge();
    expect(Object.values(await pipeline.verify()).map(({ result }) => result)).toEqual(names.map(() => 'equal'));
    await source.query(each('truncate TABLE_b; alter table TABLE detach partition TABLE_c; drop table TABLE_c'));
    await pipeline.converge();
    await destination.query(`insert into bare values (7000, 1, 'stale'), (7001, 1, 'stale')`);
    await source.query(`update bare set note = ${LARGE_VALUE} where id = 31`);
    await pipeline.converge({ except: ['bare'] });
    await source.query(`insert into bare values (7000, 1, 'new'); update bare set id = 7001 where id = 31`);
    await pipeline.converge();
    await source.query(each('truncate TABLE'));
    await pipeline.converge();
    expect([await destination.value(DEFINITIONS), troubled(pipeline)]).toEqual([before, []]);
  });

  test("stops at a missing partition or a partition's own trigger, also where leaves are published singly", async (context) => {
    const pipeline = await pipelineInto(
      partitioned('t', ', primary key (id, day)') + partitioned('single', ', primary key (id, day)'),
      `insert into single values (1, 1), (2, 11);
       create publication p for table t, single_a, single_b with (publish_via_partition_root = true)`,
      { context },
    );
    const { source, destination } = pipeline;
    pipeline.start();
    await pipeline.converge();
    await source.run(
      'insert into t values (1, 1); update single set day = 12 where id = 1',
      `alter table single add n int default 5; alter table single rename note to remark; insert into single values (3, 1), (4, 11)`,
      `create table t_d partition of t for values from (30) to (40) partition by hash (id);
       create table t_d0 partition of t_d for values with (modulus 1, remainder 0);
       create table single_d partition of single default; alter publication p add table single_d`,
      'insert into t values (1, 35); insert into single values (1, 35)',
    );
    for (const name of ['t', 'single_d']) {
      const failure = await failureOf(pipeline, name);
      expect(failure).toMatchObject({ code: 'destination_partition_missing', summary: expect.stringContaining('_d') });
      await destination.query(sqlOf(failure));
    }
    await pipeline.converge();
    expect(['t', 'single_a', 'single_b'].map((name) => pipeline.loadsOf(name))).toEqual([1, 1, 1]);
    expect(await destination.value('select count(*)::int from single where n = 5')).toBe(5);

    await destination.query(`create function stamp() returns trigger language plpgsql as $$ begin new.note = 'x'; return new; end $$;
      create trigger stamp before insert on t_b for each row execute function stamp(); alter table t_b enable always trigger stamp`);
    await source.query('insert into t values (2, 11)');
    await destination.query(sqlOf(await failureOf(pipeline, 't')));
    await pipeline.converge();
  });
});

describe.concurrent("a user's migration", () => {
  const ITEMS = `create table items (id int primary key, name text, old text, code varchar(5), n int);
    create table lines (item int, note text, old text); alter table lines replica identity full`;
  const ROWS = `insert into items select n, 'item', 'old', 'c', n from generate_series(1, 5) n; insert into lines values (1, 'a', 'old')`;

  test.for(['streaming', 'stopped'])('may reach the destination first, while %s', async (state, context) => {
    const pipeline = await pipelineInto(ITEMS, ROWS, { context });
    const { source, destination } = pipeline;
    pipeline.start();
    await pipeline.converge();
    if (state === 'stopped') await pipeline.stop();
    const migration = [
      `alter table items add flag bool not null default true, add at timestamptz default now(), add slug text, add rank int`,
      `update items set slug = 's' || id, rank = id where id > 1`,
      `alter table items rename name to title; alter table items drop old, alter code type varchar(20);
       alter table lines drop old; alter table lines rename note to remark`,
      'alter table items rename to goods',
    ];
    await destination.run(...migration);
    await source.query(`insert into items select n, 'new' from generate_series(10, 300) n; update items set name = 'changed' where id = 2;
      update items set id = 0 where id = 3; update lines set note = 'b'`);
    if (state === 'streaming') {
      await eventually(async () =>
        expect(await destination.value('select title from goods where id = 2')).toBe('changed'),
      );
    }
    await source.run(...migration, `insert into goods (id, code) values (400, 'much longer')`);
    const before = await destination.value(DEFINITIONS);
    if (state === 'stopped') pipeline.start();
    await pipeline.converge();
    expect([await destination.value(DEFINITIONS), troubled(pipeline)]).toEqual([before, []]);
    expect(['items', 'goods', 'lines'].map((name) => pipeline.loadsOf(name))).toEqual([1, 0, 1]);
  });

  test('may create, drop or remake things first, and nothing that has rows or values of its own is written', async (context) => {
    const pipeline = await pipelineInto(ITEMS, ROWS, { context });
    const { source, destination } = pipeline;
    pipeline.start();
    await pipeline.converge();
    const others = ['filled', 'unlike'];
    const create = (name) =>
      `create table ${name} (id int generated always as identity primary key, at date default now());`;
    await destination.query(`${create('fresh')} ${create('filled')} insert into filled default values; create table unlike (id int);
      alter table items drop n; alter table items add n int; alter table lines drop old; update lines set note = 'wrong'`);
    const before = await destination.value(DEFINITIONS);
    await source.query(
      `${['fresh', ...others].map(create).join('')} insert into fresh default values; update items set n = 9 where id = 1`,
    );
    for (const name of others) expect((await failureOf(pipeline, name)).code).toBe('destination_table_exists');
    await pipeline.converge({ except: [...others, 'lines'] });
    expect((await pipeline.verify()).lines).toMatchObject({ result: 'different' });
    expect([pipeline.table('lines').state, pipeline.loadsOf('lines')]).toEqual(['live', 1]);
    await pipeline.repairTable('lines');
    await eventually(async () => expect(await destination.value('select note from lines')).toBe('a'));
    expect(await destination.value(DEFINITIONS)).toEqual(before);
    await pipeline.restartTable('lines');
    await pipeline.converge({ except: others });

    await destination.query(`alter table items add tag text default 'mine'`);
    await source.query('alter table items add tag varchar(9)');
    expect((await failureOf(pipeline, 'items')).code).toBe('destination_column_exists');
  });

  test('may fill a NOT NULL column first, and is followed by copies; or may come last', async (context) => {
    const pipeline = await pipelineInto(ITEMS, ROWS, { context, ownColumns: ['mine', 'own_mine'] });
    const { source, destination } = pipeline;
    await destination.query(`alter table items add mine text default 'mine'`);
    pipeline.start();
    await pipeline.converge();
    const required = (name) => [
      `alter table items add ${name} int`,
      `update items set ${name} = id`,
      `alter table items alter ${name} set not null`,
    ];
    for (const end of [destination, source]) await end.run(...required('rank'));
    await pipeline.converge();
    expect([troubled(pipeline), pipeline.loadsOf('items')]).toEqual([[], 1]);

    await destination.run(...required('place'));
    await source.query('insert into items (id, rank) values (6, 6)');
    expect((await failureOf(pipeline, 'items')).hint).toContain('"place"');
    await source.query(required('place').join(';'));
    await pipeline.converge();

    await destination.query(
      `alter table items rename name to title; alter table items rename to goods; update goods set title = 'wrong'`,
    );
    await pipeline.restartTable('items');
    await eventually(async () => expect(await destination.value(`select max(title) from goods`)).toBe('item'));
    await pipeline.untilTable('items', 'live');
    expect((await pipeline.verify()).items.result).toBe('equal');
    await source.query(`alter table items rename name to title; alter table items rename to goods;
      alter table goods alter n type int8, alter code type text; update goods set n = 5000000000`);
    await pipeline.converge();

    await source.query('alter table goods add mine text');
    const failure = await failureOf(pipeline, 'goods');
    expect(failure.code).toBe('destination_column_exists');
    await destination.query(sqlOf(failure));
    await eventually(async () =>
      expect(await destination.value('select count(own_mine)::int - count(mine)::int from goods')).toBe(6),
    );
  });
});

describe.concurrent("an application's schema", () => {
  const RENTALS = `create schema kinds; create type kinds.rating as enum ('G', 'R'); create domain year as int check (value > 1900);
    create function touch() returns trigger language plpgsql as $$ begin new.last_update = clock_timestamp(); return new; end $$;
    create table store (id serial primary key, manager int not null unique, last_update timestamptz not null default now());
    create table staff (id int generated always as identity primary key, store int not null references store deferrable initially deferred);
    alter table store add foreign key (manager) references staff deferrable initially deferred;
    create table film (id serial primary key, title text not null unique, year year, rating kinds.rating default 'G', words tsvector not null,
      place int unique deferrable, length int generated always as (length(title)) stored, last_update timestamptz not null default now());
    create trigger words before insert or update on film for each row execute function tsvector_update_trigger('words', 'pg_catalog.english', 'title');
    create trigger touch before update on film for each row execute function touch();
    create trigger touch before update on store for each row execute function touch();
    alter table film enable row level security;
    ${partitioned('payment', ', staff int references staff on delete cascade, primary key (id, day)')}`;
  const ROWS = `insert into store (manager) values (1), (2); insert into staff (store) values (1), (2), (2);
    insert into film (title, year, place) select 'film ' || n, 2000, n from generate_series(1, 9) n;
    insert into payment select n, n, 'n', 1 + n % 3 from generate_series(1, 29) n`;

  test('is written by a role that owns none of it, once it has what preflight asks for', async (context) => {
    const destination = await newDestinationDatabase();
    const { settings } = await destination.newRole();
    const pipeline = await pipelineInto(RENTALS, ROWS, {
      context,
      destination,
      destinationConnection: settings,
      ownColumns: ['length', 'mine'],
    });
    const { source } = pipeline;
    await destination.query(
      'alter table store add mine serial, drop last_update; alter table payment drop constraint payment_pkey',
    );
    const { problems, warnings } = await pipeline.inspect();
    expect(problems.map(({ message }) => message)).toEqual(
      expect.arrayContaining(
        ['lacks rights', 'Row-level security', '"last_update"', 'session_replication_role'].map((part) =>
          expect.stringContaining(part),
        ),
      ),
    );
    await destination.run(...[...problems, ...warnings].map(({ sql }) => sql));
    expect(await pipeline.inspect()).toMatchObject({
      problems: [],
      warnings: [{ code: 'destination_trigger_silent' }],
    });
    const before = await destination.value(DEFINITIONS);
    pipeline.start();
    await pipeline.converge();
    await source.run(
      `update film set title = 'spare' where id = 1; update film set title = 'film 1' where id = 2; update film set title = 'film 2' where id = 1`,
      `update film set place = 10 - place, rating = 'R'; delete from staff where id = 3`,
      'insert into store (manager) values (4); insert into staff (store) values (3)',
    );
    await pipeline.converge();
    expect([await destination.value(DEFINITIONS), troubled(pipeline)]).toEqual([before, []]);

    await source.query('alter table film add price int default 3; alter table film rename year to released');
    const failure = await failureOf(pipeline, 'film');
    expect(failure.code).toBe('destination_not_owner');
    await destination.query(sqlOf(failure));
    await pipeline.converge();
    expect(pipeline.loadsOf('film')).toBe(1);
  });

  test('is inspected in as many statements for many tables as for one, with each right asked for once', async (context) => {
    const tables = (columns) => Array.from({ length: 30 }, (_, n) => `create table t${n} (${columns});`).join('');
    const { source, destination } = await newPipeline(tables('id int primary key, price money'), { context });
    await destination.query(tables('id int primary key references t0'));
    const role = await destination.newRole();
    const [from, client] = [await source.connect(), await role.connect()];
    const shapes = (await readPublication(from, 'p')).tables;
    const query = vi.spyOn(client, 'query');
    const options = { schemaPrefix: '', role: role.settings.user, readsClaims: false };
    await inspectExistingTables(client, shapes.slice(0, 1), options);
    const forOne = query.mock.calls.length;
    const { problems } = await inspectExistingTables(client, shapes, options);
    expect(query.mock.calls.length).toBe(2 * forOne);
    expect(problems.filter(({ code }) => code !== 'destination_column_unfit')).toMatchObject([
      { code: 'destination_not_writable', tables: { length: 30 } },
      { code: 'destination_trigger', tables: { length: 30 } },
    ]);
    await Promise.all([from.end(), client.end()]);
  });
});
