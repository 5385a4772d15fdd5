import { isDeepStrictEqual } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { WHOLE_TABLE, type KeyRange } from '@/lib/model/tables/key-range';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { closeConnection, connect } from '@/lib/postgres/connection/connection';
import { publishedValue } from '@/lib/postgres/published-values';
import { rowHashes, type HashedRow } from '@/lib/postgres/replication/row-hashes';
import { openDuckdbBench } from '@/lib/testing/duckdb-bench';
import { newSourceDatabase } from '@/lib/testing/shared-servers';
import { useYen } from '@/lib/testing/yen';
import { duckdbType } from './column-types';
import { postgresText } from './postgres-text';
import { keyOrder, textOnSource } from './row-text';

const r = String.raw;
const ALL = { count: 1, numbers: [0] };
const TEXTS = [
  '',
  ' ',
  'NULL',
  '"',
  '""',
  ',',
  '","',
  'a',
  'A',
  'a ',
  r`\N`,
  '\t\n',
  '\ufeffé',
  '😀',
  '\uffee',
  "'",
  '!"a"',
];
const TIMES = ['2024-02-29 12:34:56.0001', '1969-12-31 23:59:59.999999', '1582-10-10', '12345-01-01', 'infinity'];
const EARLY = ['0001-01-01', '0001-12-31 BC', '0044-03-15 12:00:00.5 BC', '4713-01-01 BC', '-infinity'];

/** No two values of a type are the same. */
const VALUES = {
  boolean: ['t', 'f'],
  smallint: ['-32768', '0', '9', '10'],
  bigint: ['-9223372036854775808', '9223372036854775807'],
  oid: ['4294967295', '5'],
  real: ['3.4028235e38', '1e-45', '0.1', '16777216', 'NaN', 'Infinity', '-Infinity', '0', '-0'],
  'double precision': ['0.30000000000000004', '0.3', '1e23', '5e-324', '1e15', 'NaN', '-Infinity', '0', '-0'],
  'numeric(10,2)': ['-99999999.99', '0.10', '-0.01', '0', '9', '10'],
  'numeric(38,38)': [`0.${'9'.repeat(38)}`, '0', '-0.5'],
  'numeric(38,0)': ['9'.repeat(38), '0', '-1'],
  'numeric(50,2)': ['1', '-0.5', 'NaN'],
  numeric: ['1.50', '1.5', '9', '10', 'NaN', 'Infinity'],
  money: ['-1234567', '0', '15'],
  text: TEXTS,
  'text collate loose': ['a', 'A', '"'],
  'character(4)': ['a', ''],
  '"char"': ['a', ''],
  bytea: [r`\x`, r`\x00`, r`\x00ff5c0a`, r`\x22272c`],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '00000000-0000-0000-8000-000000000000', `7${'f'.repeat(31)}`],
  date: [...TIMES, ...EARLY, '5874897-12-31'],
  timestamp: [...TIMES, ...EARLY],
  timestamptz: [...TIMES, ...EARLY],
  time: ['23:59:59.999999', '00:00:00', '24:00:00', '01:02:03.5'],
  timetz: ['12:00:00.5+05:30', '06:30:00.5+00', '24:00:00-15:59', '01:00+05:00:30', '01:00+05:30', '01:00-00:30:01'],
  interval: ['1 year 2 mons -3 days +04:05:06.000789', '-13 mons', '1 mon', '30 days', '720 hours', '-00:00:00.5', '0'],
  json: [r`{"a": 1,  "a": "\\ \"\n"}`, 'null', '"NULL"', '[]', ' []', '1.0', '1'],
  jsonb: ['{"n": 123456789012345678901234567890.10}', '"é"', 'null'],
  inet: ['10.0.0.1', '10.0.0.1/8'],
  point: ['(1,2)'],
  mood: ['ok', 'so "so"'],
  pair: ['(,)', '(1,"")'],
  amount: ['0.5'],
  'amount[]': ['{0.5,NULL}'],
  'integer[]': ['{}', '{NULL}', '{NULL,NULL}', '{1,NULL,3}', '{1,3}', '{13}'],
  'text[]': [
    '{}',
    '{""}',
    '{NULL}',
    '{"NULL"}',
    '{a,b}',
    '{"a,b"}',
    r`{"a\",\"b"}`,
    r`{" '[\\"}`,
    '{" a ","null","\n","a:b=","(","\\\\"}',
  ],
  'character(2)[]': ['{a}'],
  'double precision[]': ['{0,NaN,NULL}', '{-0,NaN,NULL}'],
  'timestamptz[]': ['{"0044-03-15 00:00:00.25+00 BC",infinity,NULL}'],
  'interval[]': ['{"1 day",NULL}', '{24:00}'],
  'bytea[]': [r`{"\\x00ff","\\x",NULL}`],
  'boolean[]': ['{t,f,NULL}'],
  'jsonb[]': [r`{"{\"a\": [1, \"\\\\\"]}"}`, '{"null"}', '{NULL}', r`{"\"a\""}`],
  'money[]': ['{1500,NULL}'],
  'mood[]': ['{ok}'],
  'box[]': ['{(1,1),(0,0);(2,2),(0,0)}'],
};
const TYPES = Object.keys(VALUES);

const sorted = (rows: HashedRow[]) => rows.map(({ identity, hash }) => `${identity} ${hash}`).sort();

/** Copies the source's table t into DuckDB, and gives the hashes of both sides. */
async function copied(source, sql: string) {
  await source.query(`${sql}; alter table t replica identity full; create publication p for table t`);
  const client = await connect(source.settings, { applicationName: 'test' });
  onTestFinished(() => closeConnection(client));
  const [shape] = (await readPublication(client, 'p')).tables.values();
  const { rows } = await client.query({
    text: `select ${shape.columns.map(publishedValue).join()} from public.t`,
    rowMode: 'array',
    types: { getTypeParser: () => String },
  });
  const escape = (text) =>
    text
      ?.replace(/\\/g, r`\\`)
      .replace(/\t/g, r`\t`)
      .replace(/\n/g, r`\n`) ?? r`\N`;
  const bench = await openDuckdbBench();
  await bench.load(shape, rows.map((row) => `${row.map(escape).join('\t')}\n`).join(''));
  expect(await bench.merge()).toMatchObject({ merged: [shape.oid], failed: [] });
  const snapshot = bench.openSnapshot(shape);
  const sides = async (columns, key: number[] = []) => {
    const part = { ...shape, columns, key };
    const table = { shape: part, from: 'public.t', filter: null, valueOf: publishedValue, textOf: textOnSource };
    const query = async (text) => (await client.query(text)).rows;
    return [rowHashes(table, query), await snapshot.table(part)];
  };
  return { ...bench, shape, rows, client, sides };
}

async function copiedValues() {
  const literal = (text) => (text === undefined ? 'null' : `'${text.replaceAll("'", "''")}'`);
  const rowOf = (index) => TYPES.map((type) => literal(VALUES[type][index])).join();
  return copied(
    await newSourceDatabase(),
    `create type mood as enum ('ok', 'so "so"'); create type pair as (a int, b text); create domain amount as numeric(3,3);
     create collation loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
     create table t (${TYPES.map((type, index) => `c${index} ${type}`).join()});
     insert into t values ${[...TEXTS, null].map((_, index) => `(${rowOf(index)})`).join()}`,
  );
}

test('prints every value as the source does and unlike any other, also in a column made wider', async () => {
  const { shape, rows, sides, query } = await copiedValues();
  const printers = shape.columns.map(({ name, type }) =>
    postgresText({ sql: name, type: duckdbType(type), storedType: duckdbType(type) }),
  );
  const stored = await query(
    `select to_json([${printers.map(({ sql }) => sql).join()}])::varchar as texts from public.t`,
  );
  for (const [index, { finish }] of printers.entries()) {
    const texts = stored
      .map((row) => JSON.parse(row.texts)[index])
      .map((text) => (text === null ? null : finish(text)));
    // Postgres does not take the shortest digits for the rare number that lies halfway between two floats.
    const wanted = rows.map((row) => (row[index] === '9.999999999999999e+22' ? '1e+23' : row[index]));
    expect.soft(texts.sort(), TYPES[index]).toEqual(wanted.sort());
  }
  for (const [index, column] of shape.columns.entries()) {
    const [theirs] = await sides([column]);
    const hashes = new Set(sorted(await theirs.list(WHOLE_TABLE, ALL)));
    expect.soft(hashes.size, TYPES[index]).toBe(VALUES[TYPES[index]].length + 1);
  }
  const unequalTypes = async (columns) => {
    const [theirs, ours] = await sides(columns, [columns[0].attnum]);
    if (isDeepStrictEqual(await ours.sums(WHOLE_TABLE, 7), await theirs.sums(WHOLE_TABLE, 7))) return [];
    if (columns.length === 1) return [TYPES[columns[0].attnum - 1]];
    return [...(await unequalTypes(columns.slice(0, 1))), ...(await unequalTypes(columns.slice(1))), 'together'];
  };
  expect(await unequalTypes(shape.columns)).toEqual([]);

  const wider = {
    SMALLINT: 'DOUBLE',
    BIGINT: 'DECIMAL(38,4)',
    FLOAT: 'DOUBLE',
    'INTEGER[]': 'HUGEINT[]',
    'JSON[]': 'VARCHAR[]',
  };
  await query(
    shape.columns
      .map(({ name, type }) => `alter table public.t alter ${name} type ${wider[duckdbType(type)] ?? 'VARCHAR'}`)
      .join(';'),
  );
  expect(await unequalTypes(shape.columns)).toEqual([]);
});

test('puts each key into the same range as the source, and labels it alike', async () => {
  const { shape, rows, sides } = await copiedValues();
  for (const [index, column] of shape.columns.entries()) {
    const order = keyOrder(column);
    if (!order) continue;
    const [theirs, ours] = await sides([column], [column.attnum]);
    const bounds = rows.map((row) => row[index]).filter((value) => value !== null);
    for (const bound of new Set([bounds[0], bounds.at(-1)])) {
      const range = { terms: [{ attnum: column.attnum, order }], after: [bound], upTo: null };
      const labels = async (side) => (await side.list(range, ALL)).map(({ label }) => label).sort();
      const expected = (await labels(theirs)).filter((label) => label !== '()');
      expect.soft(await labels(ours), `${TYPES[index]} after ${bound}`).toEqual(expected);
    }
  }
});

test('finds what no copy would store: NULL and shared keys, rounded values, and arrays that are no lists', async () => {
  const { shape, sides, query, client } = await copied(
    await newSourceDatabase(),
    `create table t (a int, b text, n int, list int[], primary key (a, b));
     insert into t values (1, 'x', 1, '{1,2}'), (1, 'y', 2, '{1,2}'), (2, 'X', 3, '{1,2}'), (3, 'x', 4, '{1,2}')`,
  );
  await query(`alter table public.t alter n type double; alter table public.t alter b type varchar collate nocase;
               update public.t set n = 1.25 where n = 1;
               insert into public.t (a, b) values (null, 'x'), (2, null), (1, 'Y'); insert into public.t from public.t where a = 3`);
  await client.query(
    `update public.t set list = '{{1,2}}' where n = 2; update public.t set list = '[0:1]={1,2}' where n = 3`,
  );
  const [theirs, ours] = await sides(shape.columns, shape.key);
  const terms = shape.columns.slice(0, 2).map((column) => ({ attnum: column.attnum, order: keyOrder(column)! }));
  const differing = async (range: KeyRange) => {
    const wanted = sorted(await theirs.list(range, ALL));
    const isSurplus = (row) =>
      !wanted.includes(sorted([row])[0]) || !wanted.splice(wanted.indexOf(sorted([row])[0]), 1);
    return (await ours.list(range, ALL))
      .filter(isSurplus)
      .map(({ label }) => label)
      .sort();
  };
  expect(await differing({ terms, after: null, upTo: ['1', 'x'] })).toEqual(['(,x)', '(1,Y)', '(1,x)', '(2,)']);
  expect(await differing({ terms, after: ['1', 'x'], upTo: null })).toEqual(['(1,y)', '(2,X)', '(3,x)']);
});

test('prints money in a currency with no decimals as its amount', async (context) => {
  const source = await newSourceDatabase();
  await useYen(source, context);
  const { shape, sides } = await copied(
    source,
    `create table t (price money, prices money[]); insert into t values (1500, '{-7,NULL}')`,
  );
  const [theirs, ours] = await sides(shape.columns);
  expect(await ours.sums(WHOLE_TABLE, 1)).toEqual(await theirs.sums(WHOLE_TABLE, 1));
});
