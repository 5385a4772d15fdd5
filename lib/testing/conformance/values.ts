import { expect, test } from 'vitest';
import { newSourceDatabase } from '../shared-servers';
import { useYen } from '../yen';
import type { TargetKind } from './target';
import { liveTargetPipeline, newTargetPipeline } from './target-pipeline';

const r = String.raw;

/** Values that every destination has to hold. */
const ORDINARY = {
  smallint: ['-32768', '32767'],
  integer: ['-2147483648', '2147483647'],
  bigint: ['-9223372036854775808', '9223372036854775807'],
  real: ['3.4028235e38', '0.1', 'NaN', '-Infinity'],
  'double precision': ['0.30000000000000004', '1.7976931348623157e308', 'Infinity', '-0'],
  'numeric(10,2)': ['-99999999.99', '0.10'],
  'numeric(38,38)': [`0.${'9'.repeat(38)}`, '0'],
  numeric: ['1.50', `1${'0'.repeat(90)}.${'0'.repeat(90)}1`, 'NaN'],
  boolean: ['true', 'false'],
  text: ['', r`\N`, r`a\\n\b"c'`, 'tab\tline\nreturn\r\b\f\v', '\ufeffé😀 ', 'NULL'],
  'character(4)': ['a'],
  bytea: [r`\x`, r`\x00ff5c0a`],
  uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
  date: ['2024-02-29', '1900-01-01'],
  time: ['23:59:59.999999', '00:00:00'],
  timetz: ['12:00:00.5+05:30'],
  timestamp: ['2024-02-29 12:34:56.000001', '1969-12-31 23:59:59.999999'],
  timestamptz: ['2024-02-29 12:34:56.789+05:30'],
  interval: ['1 year 2 mons -3 days +04:05:06.000789', '-1 mon', '-00:00:00.5', '100 hours', '0'],
  json: [r`{"a": 1,  "a": "\\ \"\n"}`, 'null'],
  jsonb: ['{"n": 123456789012345678901234567890.10}', '"text"'],
  inet: ['10.0.0.1/8'],
  int4range: ['[1,5)'],
  mood: ['so "so"'],
  'integer[]': ['{}', '{1,NULL,3}'],
  'text[]': [r`{"", "NULL", NULL, "a,b", "{q\"\\}", " é"}`, '{"line\nbreak"}'],
  'numeric(5,2)[]': ['{1.50,-0.01}'],
  'timestamptz[]': ['{"2024-01-01 00:00:00.25+00"}'],
  'bytea[]': [r`{"\\x00ff"}`],
  'boolean[]': ['{t,f}'],
  'jsonb[]': [r`{"{\"a\": [1, \"\\\\\"]}"}`],
  'mood[]': ['{ok}'],
};

/** Values that a destination may refuse, but never change. */
const AWKWARD = [
  ['numeric(10,2)', 'NaN'],
  ['date', '0044-03-15 BC'],
  ['date', 'infinity'],
  ['timestamp', '294276-12-31 23:59:59.999999'],
  ['timestamptz', '0001-01-01 00:00:00.000001+00 BC'],
  ['timestamptz', '-infinity'],
  ['time', '24:00:00'],
  ['integer[]', '{{1,2},{3,4}}'],
  ['text[]', '[0:1]={a,b}'],
  ['numeric(5,2)[]', '{1,NaN}'],
];

export function testValues(kind: TargetKind): void {
  test('keeps values of every common type exactly, copied or streamed', async (context) => {
    const types = Object.entries(ORDINARY);
    const pipeline = await newTargetPipeline(
      kind,
      context,
      `create type mood as enum ('ok', 'so "so"');
       create table kinds (id serial primary key, ${types.map(([type], index) => `c${index} ${type}`).join()})`,
    );
    const insertAll = async () => {
      for (let row = 0; row < 7; row++) {
        await pipeline.source.query(
          `insert into kinds values (default, ${types.map((_, index) => `$${index + 1}`).join()})`,
          types.map(([, values]) => values[row] ?? null),
        );
      }
    };
    await insertAll();
    pipeline.start();
    await pipeline.converge();
    await insertAll();
    await pipeline.source.query('update kinds set id = -id where id <= 3');
    await pipeline.converge();
    expect(await pipeline.verify()).toMatchObject({ kinds: { result: 'equal', destinationRows: 14 } });
  });

  test('keeps the amount of money in a currency with no decimals', async (context) => {
    const source = await newSourceDatabase();
    await useYen(source, context);
    const pipeline = await newTargetPipeline(
      kind,
      context,
      `create table prices (id int primary key, price money); insert into prices values (1, 1500), (2, -7), (3, null)`,
      { source },
    );
    const amounts = async () => (await pipeline.column('prices', 'price')).map((one) => one && Number(one)).sort();
    pipeline.start();
    await pipeline.until(async () => expect(await amounts()).toEqual([-7, 1500, null]));
    await source.query('insert into prices values (4, 1234567); update prices set price = -70 where id = 2');
    await pipeline.until(async () => expect(await amounts()).toEqual([-70, 1234567, 1500, null]));
    expect(await pipeline.verify()).toMatchObject({ prices: { result: 'equal' } });
  });

  test('stops only the table that has a byte with no meaning, until the row is mended', async (context) => {
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      'create table people (id int primary key, name text); create table places (like people including all)',
      { source: await newSourceDatabase(`encoding 'SQL_ASCII'`) },
    );
    await pipeline.source.query(r`insert into people values (1, e'Ren\xe9'); insert into places values (1, 'Nîmes')`);
    await pipeline.until(() => expect(pipeline.table('people')?.failure?.summary).toContain('UTF-8'));
    await pipeline.converge({ except: ['people'] });
    await pipeline.source.query(`update people set name = 'René'`);
    await pipeline.converge();
    expect(pipeline.copiesOf('places')).toBe(1);
  });

  test('keeps an awkward value exactly, or stops its table alone and names the column', async (context) => {
    const names = AWKWARD.map((_, index) => `t${index}`);
    const pipeline = await liveTargetPipeline(
      kind,
      context,
      `create table plain (id int primary key);
       ${AWKWARD.map(([type], index) => `create table t${index} (id int primary key, awkward ${type})`).join(';')}`,
    );
    await pipeline.source.query(
      `${AWKWARD.map(([, value], index) => `insert into t${index} values (1, '${value}')`).join(';')}; insert into plain values (1)`,
    );
    const stopped = () => names.filter((name) => pipeline.table(name)?.state === 'error');
    await pipeline.until(async () => {
      pipeline.cascadeNow();
      for (const name of names.filter((one) => !stopped().includes(one)))
        expect(await pipeline.column(name, 'id'), name).toEqual(['1']);
    });
    await pipeline.source.query('insert into plain values (2)');
    await pipeline.converge({ except: stopped() });
    for (const name of stopped()) {
      expect(pipeline.table(name)?.failure?.summary).toContain('"awkward"');
      expect(await pipeline.column(name, 'id')).toEqual([]);
    }
  });
}
