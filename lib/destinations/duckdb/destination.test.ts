import { existsSync, statSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { openDuckdbBench as open } from '@/lib/testing/duckdb-bench';
import { memoryLimit } from './memory';

vi.setConfig({ testTimeout: 60_000 });

const INTEGER = { kind: 'builtin', sql: 'integer' };

function shapeOf(name, oid = 1, names = ['id']) {
  const columns = names.map((name, at) => ({ attnum: at + 1, name, type: INTEGER, missingValue: null }));
  return { oid, schema: 'public', name, columns, key: [1] } as unknown as TableShape;
}

test('refuses to commit a load that the cascade is just dropping, and keeps the earlier position', async () => {
  const { journal, load, startLoad, merge, batchFiles } = await open();
  await load(shapeOf('t'), '1\n');
  await merge();
  const commit = await startLoad(shapeOf('t'), '1\n2\n');
  const dropping = journal.append({ dropped: [...journal.state.copies.keys()].slice(1) });
  await expect(commit('0/2')).rejects.toThrow(/while the table was being copied/);
  await dropping;
  expect(journal.state.records.get(1)?.place).toMatchObject({ position: '0/1' });
  expect(batchFiles()).toEqual([]);
});

test('keeps no file for changes to a copy that was dropped before their commit', async () => {
  const { journal, load, newWriter, batchFiles } = await open();
  await load(shapeOf('t'), '1\n');
  const writer = newWriter();
  await writer.replaceWhere(shapeOf('t'), '(id = 2)', Readable.from([Buffer.from('2\n')]));
  await journal.append({ dropped: [...journal.state.copies.keys()] });
  await writer.commit({ position: 0n, records: [] });
  expect(batchFiles()).toEqual([]);
});

test("knows its table under a user's comment and keeps that comment, but not a table made in its place", async () => {
  const { journal, admin, load, newWriter, merge, query } = await open();
  const comments = `select comment from duckdb_tables() where table_name = 't' union all
                    select comment from duckdb_columns() where table_name = 't' and comment is not null`;
  await load(shapeOf('t'), '1\n');
  await load(shapeOf('u', 2), '1\n');
  await merge();
  await query(`comment on table public.t is 'It''s ours'; create or replace table public.u as from public.u`);
  await merge();
  expect([...journal.state.currentByOid.keys()]).toEqual([1]);

  await load(shapeOf('t'), '2\n');
  const writer = newWriter();
  await writer.alter(shapeOf('t'), shapeOf('t', 1, ['id', 'n']));
  await writer.commit({ position: 0n, records: [] });
  expect(await merge()).toMatchObject({ merged: [1], failed: [], lost: [] });
  expect(await query('from public.t')).toEqual([{ id: 2, n: null }]);

  await admin.forget('one');
  expect(await query(comments)).toEqual([{ comment: "It's ours" }]);
});

test("gives a new copy the source's order of columns", async () => {
  const { load, merge, query } = await open();
  await load(shapeOf('t', 1, ['id', 'a', 'b']), '1\t2\t3\n');
  await load(shapeOf('t', 1, ['id', 'b', 'a']), '1\t3\t2\n');
  await merge();
  expect(JSON.stringify(await query('from public.t'))).toBe('[{"id":1,"b":3,"a":2}]');
});

test('leaves the data of a table that is only named like a load', async () => {
  const { admin, load, merge, query } = await open();
  await load(shapeOf('_tailrace_load_log'), '1\n');
  await merge();
  await admin.forget('one');
  expect(await query('from public._tailrace_load_log')).toEqual([{ id: 1 }]);
});

test('spends little of the file on small tables', async () => {
  const { path, load, merge } = await open();
  for (let oid = 1; oid <= 10; oid++) await load(shapeOf(`t${oid}`, oid, ['id', 'n']), '1\t1\n2\t\\N\n');
  expect((await merge()).merged).toHaveLength(10);
  expect(statSync(path).size).toBeLessThan(2 ** 20);
});

test.for([
  [
    'read',
    (writer, shape) =>
      writer.alter(shape, { ...shape, columns: [...shape.columns, shapeOf('t', 1, ['', '', 'n']).columns[2]] }),
    200,
  ],
  [
    'add a row to',
    (writer, shape) => writer.replaceWhere(shape, '(id = 200)', Readable.from([Buffer.from('200\tx\n')])),
    201,
  ],
] as const)('takes more memory to %s a table of large values', async ([, change, rows]) => {
  const { path, load, newWriter, merge, query } = await open();
  const shape = shapeOf('t', 1, ['id', 'body']);
  shape.columns[1].type = { kind: 'builtin', sql: 'text' };
  await load(shape, '');
  await merge();
  await query(`insert into public.t select range, repeat(md5(range::text), 3200) from range(200)`);

  // The usual limit would take a gigabyte of values to reach.
  const [usual, low] = [memoryLimit.bytes, 16e6];
  onTestFinished(() => void (memoryLimit.bytes = usual));
  memoryLimit.bytes = low;
  const writer = newWriter();
  await change(writer, shape);
  await writer.commit({ position: 0n, records: [] });
  expect(await merge()).toMatchObject({ merged: [1], failed: [] });
  expect(memoryLimit.bytes).toBeGreaterThan(low);
  expect(existsSync(`${path}.wal`)).toBe(false);
  expect(await query('select count(body)::int as rows from public.t')).toEqual([{ rows }]);
});
