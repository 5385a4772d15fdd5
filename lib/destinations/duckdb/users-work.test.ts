import { expect, test, vi } from 'vitest';
import { CopyNeeded, SchemaChanged } from '@/lib/engine/contract/errors';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { buildTuple } from '@/lib/postgres/protocol/tuple';
import { copyText, openDuckdbBench } from '@/lib/testing/duckdb-bench';
import { typedShape } from '@/lib/testing/typed-shape';

vi.setConfig({ testTimeout: 120_000 });

const MERGED = { merged: [20000], failed: [], lost: [] };
const ORDERS = typedShape({ id: 'integer', total: 'numeric(6,2)', spare: 'text' });
const ROWS = '1\t1.00\ta\n2\t2.00\tb\n3\t3.00\tc\n';
const row = (...values) => buildTuple(values);

const failure = (code: string, summary: RegExp) => ({
  merged: [],
  failed: [{ error: { diagnosis: { code, summary: expect.stringMatching(summary) } } }],
});

function withAttnums(shape: TableShape, ...attnums: number[]): TableShape {
  return { ...shape, columns: shape.columns.map((column, index) => ({ ...column, attnum: attnums[index]! })) };
}

async function withOrders(sql: string, shape = ORDERS, rows = ROWS) {
  const bench = await openDuckdbBench();
  await bench.load(shape, rows);
  await bench.merge();
  await bench.query(sql);
  return bench;
}

test("keeps a user's own columns through changes, a refreshed partition and a restart", async () => {
  const { apply, write, load, merge, rows } = await withOrders(
    `alter table public.t add note varchar default 'new'; update public.t set note = 'mine ' || id`,
  );
  await apply(ORDERS, { updates: [row('1', '1.50', 'a')], inserts: [row('4', '4.00', 'd')] });
  await write((writer) => writer.replaceWhere(ORDERS, '(id >= 3)', copyText('3\t3.50\tc\n5\t5.00\te\n')));
  await apply(ORDERS, { updates: [row('2', '2.50', undefined)] });
  expect(await merge()).toMatchObject(MERGED);
  const all = 'from public.t order by id';
  expect(await rows(all)).toEqual(['1 1.50 a mine 1', '2 2.50 b mine 2', '3 3.50 c mine 3', '5 5.00 e new']);

  const place = 'select rowid from public.t where id = 1';
  const before = await rows(`insert into public.t values (3, 0, 'twice', 'mine 3'); ${place}`);
  await load(ORDERS, '1\t1.50\ta\n2\t9.00\tb\n3\t3.50\tc\n6\t6.00\tf\n', ORDERS);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows(all)).toEqual(['1 1.50 a mine 1', '2 9.00 b mine 2', '3 3.50 c mine 3', '6 6.00 f new']);
  expect(await rows(place), 'a row that was right is not written').toEqual(before);
});

test("keeps a user's values in the rows that remain of several alike ones", async () => {
  const shape = typedShape({ n: 'integer' }, { key: [] });
  const { apply, load, merge, rows } = await withOrders(
    `alter table public.t add note varchar; update public.t set note = 'mine'`,
    shape,
    '1\n1\n1\n2\n',
  );
  await apply(shape, { deletes: [row('1')] });
  await load(shape, '1\n1\n2\n2\n', shape);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.t order by all')).toEqual(['1 mine', '1 mine', '2 mine', '2 null']);
});

test.for([
  ['a column', []],
  ['a key', [2]],
])("keeps a user's values when a table with no key gains %s by a copy", async ([, key]) => {
  const shape = typedShape({ n: 'integer' }, { key: [] });
  const { load, merge, rows } = await withOrders(
    `alter table public.t add note varchar; update public.t set note = 'mine ' || n`,
    shape,
    '1\n1\n2\n',
  );
  await load(typedShape({ n: 'integer', id: 'integer' }, { key: key as number[] }), '1\t7\n1\t8\n3\t9\n', shape);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('select id, note from public.t order by id')).toEqual(['7 mine 1', '8 mine 1', '9 null']);
});

test('tells rows apart that DuckDB takes for equal', async () => {
  const shape = typedShape({ code: 'text', span: 'interval', n: 'double precision' });
  const { apply, load, merge, rows } = await withOrders(
    'alter table public.t alter code type varchar collate nocase',
    shape,
    'a\t1 day\t1\nA\t1 day\t2\nb\t1 day\t0\nB\t1 day\t4\n',
  );
  const all = 'select code, span::varchar, n::varchar from public.t order by n';
  await apply(shape, { updates: [row('a', '1 day', undefined)], deletes: [row('B', null, null)] });
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows(all)).toEqual(['b 1 day 0.0', 'a 1 day 1.0', 'A 1 day 2.0']);
  await load(shape, 'A\t1 day\t1\na\t24:00:00\t2\nb\t1 day\t-0\n', shape);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows(all)).toEqual(['b 1 day -0.0', 'A 1 day 1.0', 'a 24:00:00 2.0']);
});

test('goes on altering the columns that a deleted pipeline made, but none of a later table', async () => {
  const { admin, dataDir } = await withOrders(`alter table public.t add note varchar default 'mine'`);
  const { consentTo, load, write, merge, rows, query } = await openDuckdbBench('two', dataDir);
  const wider = typedShape({ id: 'bigint', total: 'numeric(6,2)', spare: 'text' });
  await admin.forget('one');
  expect(await admin.inspect([wider])).toMatchObject({ problems: [] });
  await consentTo(wider);
  await load(wider, '1\t1.00\ta\n');
  await write((writer) => writer.alter(wider, typedShape({ id: 'bigint', total: 'numeric(9,2)' })));
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows(`select sql from duckdb_tables() where table_name = 't'`)).toEqual([
    `CREATE TABLE public.t(id BIGINT, total DECIMAL(9,2), note VARCHAR DEFAULT('mine'));`,
  ]);

  await admin.forget('two');
  await query('create or replace table public.t (id int)');
  expect(await admin.inspect([wider])).toMatchObject({ problems: [{ code: 'destination_column_unfit' }] });
});

test.for(['in place', 'with a copy'])('keeps all that a user added through a migration made %s', async (how) => {
  const { write, apply, load, merge, rows, query } = await withOrders(
    `alter table public.t add note varchar default 'new'; update public.t set note = 'mine';
     alter table public.t add primary key (id); alter table public.t alter total set not null;
     comment on table public.t is 'Ours'; comment on column public.t.total is 'In euros';
     create unique index "by total" on public.t (total, (total::varchar || 'total')); comment on index public."by total" is 'Quick'`,
  );
  const names = { schema: 'archive', name: 'sales' };
  const next = withAttnums(typedShape({ id: 'integer', amount: 'numeric(9,2)', tag: 'text' }, names), 1, 2, 4);
  next.columns[2]!.missingValue = 'x';
  await apply(ORDERS, { updates: [row('1', '1.00', 'z')] });
  if (how === 'in place') await write((writer) => writer.alter(ORDERS, next));
  else await load(next, '1\t1.00\tx\n2\t2.00\tx\n3\t3.00\tx\n', ORDERS);
  await apply(next, { updates: [row('2', '2.00', 'y')], deletes: [row('3', null, null)] });
  expect(await merge()).toMatchObject(MERGED);

  expect(await rows('select id, amount, tag, note from archive.sales order by id')).toEqual([
    '1 1.00 x mine',
    '2 2.00 y mine',
  ]);
  expect(
    await rows(`select sql, comment from duckdb_tables() where schema_name <> '_tailrace' union all
                select sql, comment from duckdb_indexes() union all
                select column_name, comment from duckdb_columns() where table_name = 'sales' and column_name = 'amount'`),
  ).toEqual([
    `CREATE TABLE archive.sales(id INTEGER, amount DECIMAL(9,2) NOT NULL, note VARCHAR DEFAULT('new'), tag VARCHAR, PRIMARY KEY(id)); Ours`,
    expect.stringMatching(/^CREATE UNIQUE INDEX "by total" ON archive.sales\(amount, .*amount.*'total'.* Quick$/),
    'amount In euros',
  ]);
  await expect(query('insert into archive.sales (id, amount) values (9, 1)')).rejects.toThrow(/unique/);
});

test("retypes columns under a user's key and default, whatever their names and types", async () => {
  const shape = typedShape({ id: 'integer', 'a, "b" (': 'numeric(6,2)[]', NOT: 'json', spare: 'text', at: 'date' });
  const { load, merge, rows } = await withOrders(
    `alter table public.t alter spare type varchar collate nocase; alter table public.t alter spare set default '7';
     alter table public.t add note varchar default 'a, (b'; update public.t set note = 'mine';
     alter table public.t add primary key (id)`,
    shape,
    '1\t{1}\t{}\t2\t2030-01-01\n',
  );
  const next = typedShape({ id: 'bigint', 'a, "b" (': 'text', NOT: 'text', spare: 'integer', at: 'date' });
  await load(next, '1\ta\tb\t3\t2030-01-01\n', shape);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.t')).toEqual(['1 a b 3 2030-01-01 mine']);
  expect(await rows(`select sql from duckdb_tables() where table_name = 't'`)).toEqual([
    `CREATE TABLE public.t(id BIGINT, "a, ""b"" (" VARCHAR, "NOT" VARCHAR, spare INTEGER DEFAULT('7'), "at" DATE, note VARCHAR DEFAULT('a, (b'), PRIMARY KEY(id));`,
  ]);
});

test("stops a table before a source's column would overwrite a user's, or take an index with it", async () => {
  const { write, merge, rows, query } = await withOrders(
    `alter table public.t add "Note" varchar default 'mine'; create index by_spare on public.t (spare)`,
  );
  const next = withAttnums(typedShape({ id: 'integer', total: 'numeric(6,2)', note: 'text' }), 1, 2, 4);
  await write((writer) => writer.alter(ORDERS, next));
  expect(await merge()).toMatchObject(failure('destination_column_in_the_way', /"Note"/));
  await query(
    'drop index public.by_spare; alter table public.t rename "Note" to mine; create index by_spare on public.t (spare)',
  );
  expect(await merge()).toMatchObject(failure('destination_index_in_the_way', /"by_spare"/));
  expect(await rows('drop index public.by_spare; from public.t where id = 1')).toEqual(['1 1.00 a mine']);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.t where id = 1')).toEqual(['1 1.00 mine null']);
});

test('writes to rows that a foreign key points at, and stops by name where DuckDB cannot', async () => {
  const { write, apply, load, merge, rows, query } = await withOrders(
    `alter table public.t add primary key (id); create table public.notes (id int references public.t (id));
     insert into public.notes values (1), (2)`,
  );
  const wider = typedShape({ id: 'integer', total: 'numeric(6,2)', spare: 'text', tag: 'text' });
  wider.columns[3]!.missingValue = 'x';
  await apply(ORDERS, { updates: [row('1', '1.50', 'a'), row('3', '3.50', 'c')] });
  await write((writer) => writer.alter(ORDERS, wider));
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.t order by id')).toEqual(['1 1.50 a x', '2 2.00 b x', '3 3.50 c x']);
  await load(wider, '1\t1.50\ta\tx\n2\t7.00\tb\tx\n', wider);
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.t order by id')).toEqual(['1 1.50 a x', '2 7.00 b x']);

  await apply(wider, { deletes: [row('2', null, null, null)] });
  expect(await merge()).toMatchObject(failure('destination_constraint', /foreign key .* public\.t/));
  await query('delete from public.notes where id = 2');
  await write((writer) => writer.alter(wider, { ...wider, name: 'u' }));
  expect(await merge()).toMatchObject(failure('destination_table_not_alterable', /public\.notes points at it/));
  await query('create or replace table public.kept as from public.notes; drop table public.notes');
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('from public.u')).toEqual(['1 1.50 a x']);
});

test("writes into a user's table as it is, and never drops or retypes its columns", async () => {
  const { admin, consentTo, load, apply, write, merge, rows, query, list } = await openDuckdbBench();
  const shape = typedShape({ id: 'integer', mood: 'text', n: 'integer' });
  Object.assign(shape.columns[1]!, { isEnum: true, typeParts: ['label 1 sad', 'label 2 glad'] });
  await query(`create schema public; use public; create macro double_of(n) as n * 2; create macro contains(a, b) as error('shadowed');
    create table t ("ID" bigint primary key, mood enum('glad', 'sad'), n int check (n > 0), twice int as (double_of(n)), note varchar);
    insert into t values (1, 'sad', 9, 'mine'), (7, 'sad', 7, 'gone'); create index by_n on t (n);
    comment on table t is 'Ours'; comment on column t."ID" is 'The key'`);
  const definition = `select sql from duckdb_tables() where table_name = 't' union all select sql from duckdb_indexes()`;
  const before = await rows(definition);
  expect(await admin.inspect([shape])).toMatchObject({ problems: [], warnings: [] });
  await consentTo(shape);
  await load(shape, '1\tglad\t1\n');
  await apply(shape, { inserts: [row('2', 'sad', '2')] });
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('use public; from t order by 1')).toEqual(['1 glad 1 2 mine', '2 sad 2 4 null']);
  expect(await rows(definition)).toEqual(before);
  expect((await list(shape)).map(({ label }) => label).sort()).toEqual(['(1)', '(2)']);

  await apply(shape, { inserts: [row('3', 'a secret', '3')] });
  expect(await merge()).toMatchObject(
    failure('destination_column_unfit', /"mood" .* lacks one of the source's values\.$/),
  );
  await load(typedShape({ id: 'integer', mood: 'text', n: 'bigint' }), '1\tglad\t1\n', shape);
  expect(await merge()).toMatchObject(failure('destination_column_unfit', /"n" .* INTEGER/));

  const narrower = withAttnums(typedShape({ id: 'integer', n: 'integer' }), 1, 3);
  const renamed = withAttnums(typedShape({ id: 'integer', m: 'integer' }), 1, 3);
  await load(narrower, '1\t5\n', shape);
  await write((writer) => writer.alter(narrower, renamed));
  expect(await merge()).toMatchObject(MERGED);
  expect(await rows('use public; select "ID", mood, m, twice, note from t')).toEqual(['1 glad 5 10 mine']);
  await admin.forget('one');
  expect(
    await rows(`select comment from duckdb_tables() where table_name = 't' union all
                select comment from duckdb_columns() where table_name = 't' and comment is not null`),
  ).toEqual(['Ours', 'The key']);
});

test("has preflight name the columns that cannot hold the source's values", async () => {
  const { admin, query } = await openDuckdbBench();
  await query(
    `create schema public; create table public.t (id smallint, total double, spare enum('a'), made int as (1), must int not null)`,
  );
  const { problems, warnings } = await admin.inspect([
    typedShape({ id: 'integer', total: 'numeric(6,2)', spare: 'text', made: 'integer', absent: 'text' }),
  ]);
  const named = ({ message }) => /"(\w+)"/.exec(message)?.[1];
  expect([problems.map(named), warnings?.map(named)]).toEqual([['id', 'total', 'spare', 'made'], ['must']]);
});

test('holds a consent for one table only, however alike a later one is', async () => {
  const { consentTo, load, write, merge, query, rows } = await openDuckdbBench();
  const shape = typedShape({ id: 'integer' });
  const refused = failure('destination_table_exists', /public\.t/);
  await query('create schema public; create table public.t (id int)');
  await consentTo(shape);
  await query('create or replace table public.t (id int); insert into public.t values (42)');
  await load(shape, '1\n');
  expect(await merge()).toMatchObject(refused);

  await query('delete from public.t');
  await write((writer) => writer.alter(shape, { ...shape, name: 'old' }));
  expect(await merge()).toMatchObject(MERGED);
  await query('create table public.t (id int)');
  await load({ ...shape, oid: 2 }, '2\n');
  expect(await merge()).toMatchObject(refused);
  await consentTo(shape);
  expect(await merge()).toMatchObject({ merged: [2], failed: [] });
  expect(await rows('from public.old union all from public.t')).toEqual(['1', '2']);
});

test('knows its own columns in a file that has no record of them', async () => {
  const { journal, load, merge, rows } = await withOrders(
    `drop table _tailrace.fed_tables; alter table public.t add note varchar default 'mine'`,
  );
  await merge();
  // The source's table is dropped, and made again with other columns.
  await journal.append({ forgottenOids: [ORDERS.oid] });
  await load(typedShape({ id: 'bigint' }, { oid: 2 }), '1\n');
  expect(await merge()).toMatchObject({ merged: [2], failed: [] });
  expect(await rows('from public.t')).toEqual(['1 mine']);
});

test('tells damage at the destination from a change on the source', async () => {
  const { write, apply, merge, list, query } = await withOrders('alter table public.t drop spare');
  const retyped = typedShape({ id: 'bigint', total: 'numeric(6,2)', spare: 'text' });
  await expect(write((writer) => writer.alter(ORDERS, retyped))).rejects.toBeInstanceOf(SchemaChanged);
  const expectDamage = async (work: Promise<unknown>) =>
    expect(((await work.catch((error: unknown) => error)) as Error).constructor).toBe(CopyNeeded);
  await expectDamage(list(ORDERS));
  await query('drop table public.t');
  await expectDamage(list(ORDERS));
  await merge();
  await expectDamage(list(ORDERS));
  await expectDamage(apply(ORDERS, { inserts: [row('4', '4.00', 'd')] }));
});
