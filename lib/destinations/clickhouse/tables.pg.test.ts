import { describe, expect, test } from 'vitest';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { planChange } from '@/lib/engine/schema/plan-change';
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import { changes, newBench } from '@/lib/testing/clickhouse-bench';
import { CLICKHOUSE_TIMEOUT_MS, CLICKHOUSE_URL } from '@/lib/testing/clickhouse-database';
import { clickhouseAdmin } from './admin';

const failure = (code: string) => ({ diagnosis: { code } });

/** A value's type and text in Postgres, and then in ClickHouse. */
const VALUES = [
  ['int2', '-32768', 'Nullable(Int16)', '-32768'],
  ['int8', '-9223372036854775808', 'Nullable(Int64)', '-9223372036854775808'],
  ['oid', '4294967295', 'Nullable(UInt32)', '4294967295'],
  ['real', '7.038531e-26', 'Nullable(Float32)', '7.038531e-26'],
  ['float8', '5e-324', 'Nullable(Float64)', '5e-324'],
  ['float8', '-Infinity', 'Nullable(Float64)', '-inf'],
  ['numeric(10,2)', '-0.07', 'Nullable(Decimal(18, 2))', '-0.07'],
  [
    'numeric(76,38)',
    `-${'9'.repeat(38)}.${'9'.repeat(38)}`,
    'Nullable(Decimal(76, 38))',
    `-${'9'.repeat(38)}.${'9'.repeat(38)}`,
  ],
  ['numeric', '1.500', 'Nullable(String)', '1.500'],
  ['bool', 't', 'Nullable(Bool)', 'true'],
  ['bool', 'f', 'Nullable(Bool)', 'false'],
  ['date', '1900-01-01', 'Nullable(Date32)', '1900-01-01'],
  ['timestamp(3)', '1969-12-31 23:59:59.5', "Nullable(DateTime64(6, 'UTC'))", '1969-12-31 23:59:59.500000'],
  ['timestamptz', '2299-12-31 23:59:59.999999+00', "Nullable(DateTime64(6, 'UTC'))", '2299-12-31 23:59:59.999999'],
  ['uuid', '00112233-4455-6677-8899-aabbccddeeff', 'Nullable(UUID)', '00112233-4455-6677-8899-aabbccddeeff'],
  ['bytea', '\\x410a', 'Nullable(String)', 'A\n'],
  ['text', "\ufeff'\\N\t😀+00", 'Nullable(String)', "\ufeff'\\N\t😀+00"],
  ['jsonb', '{"n": 12345678901234567890.10}', 'Nullable(String)', '{"n": 12345678901234567890.10}'],
  ['int[]', '{1,NULL}', 'Array(Nullable(Int32))', '[1,NULL]'],
  ['text[]', '{"a,b","NULL",""}', 'Array(Nullable(String))', "['a,b','NULL','']"],
  ['date[]', '{}', 'Array(Nullable(Date32))', '[]'],
];

describe.skipIf(!CLICKHOUSE_URL)('tables in ClickHouse', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  test('hold the same value whether it was copied, streamed, carried over or given to a new column', async () => {
    const bench = await newBench('create table "a`\\b" (id int primary key); insert into "a`\\b" values (1), (2)');
    const before = await bench.shape('a`\\b');
    const destination = await bench.open();
    await bench.load(destination, before);
    const added = VALUES.map(([type, text], index) => `add "c\`${index}" ${type} default $$${text}$$`);
    await bench.source.query(`alter table "a\`\\b" ${added.join()}`);
    const shape = await bench.shape('a`\\b');
    const view = 'db.`public_a\\`\\\\b`';
    const columns = VALUES.map((_, index) => `\`c\\\`${index}\``);
    const read = `select ${columns.map((name) => `toTypeName(${name}), toString(${name})`).join()} from ${view} where id < 9`;
    const expected = VALUES.flatMap(([, , type, text]) => [type, text]);

    await bench.commit(destination, async (writer) => {
      await writer.alter(before, shape);
      const inserts = [
        ['3', ...VALUES.map(([, text]) => text)],
        ['9', ...VALUES.map(() => null)],
      ];
      await writer.apply(shape, changes({ updates: [['2', ...VALUES.map(() => undefined)]], inserts }));
    });
    await bench.commit(destination, (writer) =>
      writer.apply(shape, changes({ moves: [[['3'], ['4', ...VALUES.map(() => undefined)]]] })),
    );
    expect(await bench.clickhouse.values(read)).toEqual([expected, expected, expected]);
    const flags = `select id, \`c\\\`20__is_null\` from ${view} where id > 3 order by id`;
    expect(await bench.clickhouse.values(flags)).toEqual([
      [4, false],
      [9, true],
    ]);

    await bench.load(destination, shape);
    expect(await bench.clickhouse.values(read)).toEqual([expected, expected]);
  });

  test('find rows by a key of any type', async () => {
    const scalars = VALUES.map(([type], index) => `c${index} ${type}`);
    const key = VALUES.map((_, index) => `c${index}`).reverse();
    const texts = VALUES.map(([, text]) => text);
    const bench = await newBench(`create table t (${scalars.join()}, n int, big text, primary key (${key.join()}));
      insert into t values (${texts.map((text) => `$$${text}$$`).join()}, 1, 'kept')`);
    const shape = await bench.shape('t');
    const destination = await bench.open();
    await bench.load(destination, shape);
    await bench.commit(destination, (writer) =>
      writer.apply(shape, changes({ updates: [[...texts, '2', undefined]] })),
    );
    expect(await bench.clickhouse.values('select n, big from db.public_t')).toEqual([[2, 'kept']]);
  });

  test('keep a column as text by the rule that the error offers', async () => {
    const bench = await newBench(
      `create table t (id int primary key, until date); insert into t values (1, 'infinity')`,
    );
    const shape = await bench.shape('t');
    const destination = await bench.open();
    const { diagnosis } = await bench.load(destination, shape).catch((error) => error);
    const columns = shape.columns.map((one) => (one.name === diagnosis.column ? { ...one, asText: true } : one));
    await bench.load(destination, deliveredShape({ ...shape, columns }));
    expect(await bench.clickhouse.values('select * from db.public_t')).toEqual([[1, 'infinity']]);
  });

  test('are written over only by their pipeline, or with consent', async () => {
    const bench = await newBench(`create schema public_a; create table a_b (id int primary key);
      create table public_a.b (id int primary key); insert into a_b values (1)`);
    const [shape, rival] = [await bench.shape('a_b'), await bench.shape('b')];
    const admin = clickhouseAdmin(bench.clickhouse.settings);
    expect(await admin.inspect([shape, rival])).toMatchObject({
      problems: [{ code: 'destination_name_collision' }],
      existing: [],
    });

    const first = await bench.open();
    await bench.load(first, shape);
    expect(await bench.clickhouse.values('select * from db.public_a_b')).toEqual([[1]]);
    await expect(bench.load(first, rival)).rejects.toMatchObject(failure('destination_name_collision'));

    const replaceableTables = [{ ...shape, occupantId: (await admin.inspect([shape])).existing[0].occupantId }];
    const second = await bench.open({ pipelineId: 'second', replaceableTables });
    await expect(bench.load(second, shape)).rejects.toMatchObject(failure('destination_table_taken'));
    expect((await admin.inspect([shape])).existing).toMatchObject([{ ownerPipelineId: 'first' }]);
    await admin.forget('first');
    expect((await admin.inspect([shape])).existing).toMatchObject([{ ownerPipelineId: null }]);
    await bench.load(second, shape);
    expect(await second.findVanishedTables()).toEqual([]);
  });

  test('get a dropped view back, and notice other damage', async () => {
    const bench = await newBench('create table t (id int primary key, n int); insert into t values (1, 2)');
    const { clickhouse } = bench;
    const shape = await bench.shape('t');
    const destination = await bench.open();
    await bench.load(destination, shape);

    await clickhouse.run('drop view db.public_t');
    expect(await destination.findVanishedTables()).toEqual([]);
    expect(await clickhouse.values('select * from db.public_t')).toEqual([[1, 2]]);
    await clickhouse.run('alter table db.public_t__versions drop column n');
    const damage = await bench
      .commit(destination, (writer) => writer.apply(shape, changes({})))
      .catch((error) => error);
    expect(damage.constructor).toBe(CopyNeeded);
    const compare = () => bench.hashes(destination, shape);
    await expect(compare()).rejects.toStrictEqual(damage);
    await bench.load(destination, shape, shape);
    expect(await clickhouse.values('select * from db.public_t')).toEqual([[1, 2]]);

    await clickhouse.run('drop table db.public_t__versions');
    await expect(compare()).rejects.toThrow(CopyNeeded);
    expect(await destination.findVanishedTables()).toEqual([{ schema: 'public', name: 't' }]);
  });

  test("have just a changed partition's rows replaced", async () => {
    const bench = await newBench(`
      create table t (region varchar(9), at timestamptz, n int, primary key (region, at)) partition by list (region);
      create table north partition of t for values in ('n', 'n''e') partition by range (at);
      create table early partition of north for values from (minvalue) to ('2024-01-01Z');
      create table late partition of north default;
      create table rest partition of t default;
      insert into t values ('n', '2023-01-01Z', 1), ('n''e', '2023-02-01Z', 2), ('n', '2024-01-01Z', 3), ('s', '2023-01-01Z', 4)`);
    const before = await bench.shape('t');
    const destination = await bench.open();
    await bench.load(destination, before);
    await bench.source.query(
      `truncate early, rest; insert into t values ('n', '2023-01-01Z', 5); update late set n = 99`,
    );
    const shape = await bench.shape('t');
    const { condition } = planChange(before, shape);
    await bench.commit(destination, (writer) =>
      writer.replaceWhere(shape, condition, bench.copyText(shape, condition)),
    );
    expect(await bench.clickhouse.values('select n from db.public_t order by n')).toEqual([[3], [5]]);
  });

  test('refuse rows of different partitions that share a key', async () => {
    const bench = await newBench(`create table t (id int, part int) partition by list (part);
      create table one partition of t (primary key (id)) for values in (1);
      create table two partition of t (primary key (id)) for values in (2);
      insert into t values (1, 1), (1, 2)`);
    await expect(bench.load(await bench.open(), await bench.shape('t'))).rejects.toMatchObject(
      failure('destination_rejected'),
    );
  });
});
