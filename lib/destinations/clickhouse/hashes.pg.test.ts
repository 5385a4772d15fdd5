import { describe, expect, test } from 'vitest';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import { WHOLE_TABLE } from '@/lib/model/tables/key-range';
import { keyColumns } from '@/lib/model/tables/table-shape';
import { changes, newBench } from '@/lib/testing/clickhouse-bench';
import { CLICKHOUSE_TIMEOUT_MS, CLICKHOUSE_URL } from '@/lib/testing/clickhouse-database';
import { eventually } from '@/lib/testing/eventually';

const r = String.raw;
const ALL = { count: 1, numbers: [0] };
const hashesOf = async (side, range = WHOLE_TABLE) =>
  (await side.list(range, ALL)).map(({ identity, hash }) => `${identity} ${hash}`).sort();
const quoted = (text: string) => `$$${text}$$`;

/** No two values of a type are stored alike. */
const VALUES = {
  smallint: ['-32768', '0'],
  bigint: ['-9223372036854775808', '9223372036854775807'],
  oid: ['4294967295'],
  real: ['7.038531e-26', '1e-45', 'NaN', '-0', '0', '-Infinity', '0.1', '123456', '1234567'],
  float8: [
    '5e-324',
    'NaN',
    '-0',
    '0',
    'Infinity',
    '0.3',
    '0.30000000000000004',
    '1e15',
    '123456789012345',
    '0.0001',
    '-1.5e-5',
  ],
  'numeric(5,0)': ['0', '-10'],
  'numeric(10,2)': ['0', '-0.07', '10.10'],
  'numeric(38,38)': [`0.${'9'.repeat(38)}`, '0'],
  'numeric(76,70)': [`-${'9'.repeat(6)}.${'9'.repeat(70)}`, '1e-70'],
  numeric: ['1.5', '1.50', 'NaN'],
  money: ['-1234.5'],
  bool: ['t', 'f'],
  date: ['0001-01-01', '1969-12-31', '9999-12-31'],
  timestamp: ['0001-01-01', '1969-12-31 23:59:59.5', '9999-12-31 23:59:59.999999'],
  timestamptz: ['2024-02-29 12:34:56.000001+05:30'],
  uuid: ['00112233-4455-6677-8899-aabbccddeeff'],
  bytea: [r`\x`, r`\x00`, r`\x00ff`, 'N'],
  text: ['', 'N', '"', '""', ',', '","', '\ufeff\\N\t\n😀 '],
  'text collate loose': ['a"', 'A"'],
  'char(3)': ['a', ''],
  inet: ['10.0.0.1', '10.0.0.1/8'],
  pair: ['(,)', '(1,"a b")'],
  amount: ['1.5'],
  'int[]': ['{}', '{NULL}', '{1,NULL}', '{NULL,1}'],
  'text[]': ['{}', '{""}', '{NULL}', '{N}', '{"a,b"}', '{a,b}', r`{"a\",\"b"}`],
  'char(2)[]': ['{a}'],
  'bytea[]': ['{}', '{""}', '{"",""}', r`{"\\x00"}`],
  'float8[]': ['{NaN,-0,NULL}'],
  'amount[]': ['{1,NULL}'],
  'money[]': ['{1000,-1}'],
  'timestamptz[]': ['{"2024-01-01 00:00:00.25+00",NULL}'],
  'bool[]': ['{t,f,NULL}'],
  'uuid[]': ['{NULL,00112233-4455-6677-8899-aabbccddeeff}'],
};

async function loadEveryType() {
  const types = Object.entries(VALUES);
  const inserts = types.flatMap(([, values], index) =>
    values.map((value) => `insert into t (c${index}) values (${quoted(value)})`),
  );
  const bench = await newBench(`
      create type pair as (a int, b text); create domain amount as numeric(6,2);
      create collation loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      create table t (${types.map(([type], index) => `c${index} ${type}`).join()}, rows float8, version text, elements int[]);
      ${inserts.join(';')}; insert into t default values; insert into t (rows) values ('inf'::float8 - 'inf'), (-'NaN'::float8)`);
  const [shape, destination] = [await bench.shape('t'), await bench.open()];
  await bench.load(destination, shape);
  return { bench, shape, destination, count: inserts.length };
}

describe.skipIf(!CLICKHOUSE_URL)('with a server, stored values', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  // A mask is given that text, so that a kept row gets the hash that a live one would.
  test('print as Postgres prints them', async () => {
    const { bench, shape, destination } = await loadEveryType();
    const asText = deliveredShape({ ...shape, columns: shape.columns.map((one) => ({ ...one, asText: true })) });
    await bench.commit(destination, (writer) => writer.convert(shape, asText));
    const { stored, onSource } = await bench.hashes(destination, asText);
    expect(await hashesOf(stored)).toEqual(await hashesOf(onSource));
  });
});

describe.skipIf(!CLICKHOUSE_URL)('hashes in ClickHouse', { timeout: CLICKHOUSE_TIMEOUT_MS }, () => {
  test("are the source's for every type, and differ for different values", async () => {
    const { bench, shape, destination, count } = await loadEveryType();
    const { stored, onSource } = await bench.hashes(destination, shape);
    const hashes = await hashesOf(stored);
    expect(hashes).toEqual(await hashesOf(onSource));
    expect(new Set(hashes).size).toBe(count + 2);
    expect(await stored.sums(WHOLE_TABLE, 3)).toEqual(await onSource.sums(WHOLE_TABLE, 3));
  });

  test('differ for a value that ClickHouse cannot hold, unless it is kept as text', async () => {
    const bench =
      await newBench(`create table t (id int primary key, day date, at timestamp, n numeric(3,1), list int[], kept date);
      insert into t select n, '2299-12-31', '2000-01-01', 0, '{1,2}', 'infinity' from generate_series(1, 6) n`);
    const [shape, destination] = [await bench.shape('t'), await bench.open()];
    await bench.clickhouse.run(`create table db._tailrace_text_columns engine = MergeTree order by ()
      as select 'public' as schema_name, 't' as table_name, 'kept' as column_name`);
    await bench.load(destination, shape);
    const unfit = [`day = 'infinity'`, `at = '2000-01-01 BC'`, `n = 'NaN'`, `list = '{{1,2}}'`, `list = '[0:1]={1,2}'`];
    await bench.source.query(unfit.map((value, index) => `update t set ${value} where id = ${index + 1}`).join(';'));
    const { stored, onSource } = await bench.hashes(destination, shape);
    const wanted = (await onSource.list(WHOLE_TABLE, ALL)).map(({ hash }) => hash);
    const equal = (await stored.list(WHOLE_TABLE, ALL)).filter(({ hash }) => wanted.includes(hash));
    expect(equal.map(({ label }) => label)).toEqual(['(6)']);
  });

  test('put each key into the range that the source does', async () => {
    const keys = {
      uuid: ['00000000-0000-0000-ffff-000000000000', 'f0000000-0000-0000-0000-000000000000'],
      'text collate "und-x-icu"': ['B', 'a', "é'\\"],
      'numeric(9,2)': ['-1.50', '9.00', '10.00'],
      timestamptz: ['1969-12-31 23:59:59.5+00', '9999-12-31 23:59:59.999999+00'],
      bool: ['f', 't'],
      bytea: [r`\x7f`, r`\x7f00`, r`\x80`],
      float8: ['10', '9'],
    };
    const terms = Object.entries(keys);
    // Each row differs from the first in one column, so that the column decides on which side of a bound it lies.
    const first = terms.map(([, [value]]) => value);
    const rows = [first, ...terms.flatMap(([, values], index) => values.slice(1).map((one) => first.with(index, one)))];
    const bench = await newBench(`
      create table t (${terms.map(([type], index) => `c${index} ${type}`).join()}, primary key (${terms.map((_, index) => `c${index}`).join()}));
      insert into t values ${rows.map((row) => `(${row.map(quoted).join()})`).join()}`);
    const [shape, destination] = [await bench.shape('t'), await bench.open()];
    await bench.load(destination, shape);
    const { stored, onSource } = await bench.hashes(destination, shape);
    const orders = keyColumns(shape).map((column) => ({ attnum: column.attnum, order: stored.keyOrder(column) }));
    const bounds = [null, ...rows, null];
    const ranges = [
      ...bounds.slice(1).map((upTo, index) => ({ terms: orders, after: index % 2 ? null : bounds[index], upTo })),
      { terms: orders.slice(0, 1), after: [keys.uuid[0]], upTo: null },
    ];
    for (const range of ranges) expect(await stored.sums(range, 2)).toEqual(await onSource.sums(range, 2));
  });

  test('are of a table as it was when the snapshot was opened, which is cloned only to be changed', async () => {
    const bench = await newBench(`create table t (id int, name text, n int, primary key (name, id));
      insert into t values (1, 'a b', 1), (2, '', null)`);
    const [shape, destination] = [await bench.shape('t'), await bench.open()];
    await bench.load(destination, shape);
    const before = await bench.hashes(destination, shape);
    const sums = await before.onSource.sums(WHOLE_TABLE, 4);
    expect(await before.stored.sums(WHOLE_TABLE, 4)).toEqual(sums);
    expect(await bench.scratchTables()).toEqual([]);

    await bench.commit(destination, (writer) => writer.apply(shape, changes({ deletes: [['2', '', null]] })));
    await bench.clickhouse.run('optimize table db.public_t__versions final');
    expect(await before.stored.sums(WHOLE_TABLE, 4)).toEqual(sums);
    before.close();
    await eventually(async () => expect(await bench.scratchTables()).toEqual([]));

    const after = await bench.hashes(destination, shape);
    expect(await after.stored.list(WHOLE_TABLE, ALL)).toMatchObject([{ label: '("a b",1)' }]);
    await bench.clickhouse.run('alter table db.public_t__versions drop column n');
    await expect(after.stored.sums(WHOLE_TABLE, 4)).rejects.toThrow(CopyNeeded);
  });
});
