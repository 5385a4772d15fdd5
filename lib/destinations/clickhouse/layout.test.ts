import { expect, test } from 'vitest';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import { typedShape } from '@/lib/testing/typed-shape';
import { changeLayout } from './change-layout';
import { dataFields, holdsShape, layTableOut, validateLayout } from './layout';
import { findCollisions, validateName } from './names';
import { columnChanges } from './table-sql';

const typesOf = (columns: Record<string, string>) => dataFields(layTableOut(typedShape(columns))).map(({ sql }) => sql);

test.each([
  ['numeric(19,0)', 'Nullable(Decimal(38, 0))'],
  ['numeric(2,20)', 'Nullable(Decimal(38, 20))'],
  ['numeric(77,0)', 'Nullable(String)'],
  ['numeric(5,-2)', 'Nullable(String)'],
  ['numeric', 'Nullable(String)'],
  ['timestamp(0) with time zone', "Nullable(DateTime64(6, 'UTC'))"],
  ['interval', 'Nullable(String)'],
  ['character varying(5)[]', 'Array(Nullable(String))'],
  ['box[]', 'Nullable(String)'],
])('keeps %s as %s', (type, expected) => {
  expect(typesOf({ id: 'integer', value: type })[1]).toBe(expected);
});

test('keeps as text the keys and lists that ClickHouse would treat in its own way', () => {
  expect(typesOf({ id: 'real', 'a.b': 'integer[]' })).toEqual(['String', 'Nullable(String)']);
  expect(typesOf({ id: 'integer[]' })).toEqual(['String']);
});

test.each([
  [{}, 'no columns'],
  [{ id: 'integer', _tailrace_version: 'text' }, '"_tailrace_version"'],
  [{ id: 'integer', _row_exists: 'text' }, '"_row_exists"'],
  [{ id: 'integer', tags: 'text[]', tags__is_null: 'text' }, '"tags__is_null"'],
])('objects to the columns %j', (columns, reason) => {
  expect(validateLayout(layTableOut(typedShape(columns)))?.message).toContain(reason);
});

test('objects to names that collide, are reserved or are too long', () => {
  const tables = ['a_b.c', 'a.b_c', 'a.d', 'a.d__versions', 'a.D'].map((label) => {
    const [schema, name] = label.split('.');
    return { schema, name };
  });
  expect(findCollisions(tables).map(({ message }) => message)).toEqual([
    'a_b.c and a.b_c would both need the name a_b_c in ClickHouse.',
    'a.d and a.d__versions would both need the name a_d__versions in ClickHouse.',
  ]);
  expect(validateName('shop', { schema: '_tailrace', name: 'state' })).toBeDefined();
  expect(validateName('shop', { schema: 'public', name: 'я'.repeat(31) })).toBeDefined();
  expect(validateName('shop', { schema: 's'.repeat(63), name: 't'.repeat(63) })).toBeUndefined();
});

const before = layTableOut(typedShape({ id: 'integer', price: 'numeric(8,2)', tags: 'text[]' }));

test('widens a decimal and renames a list with its flag in place', () => {
  const after = changeLayout(
    'shop',
    before,
    typedShape({ id: 'integer', price: 'numeric(12,2)', labels: 'text[]' }),
    [],
  );
  expect(columnChanges(before, after)).toEqual({
    add: [],
    rename: [
      'rename column if exists `tags` to `labels`',
      'rename column if exists `tags__is_null` to `labels__is_null`',
    ],
    drop: [],
  });
});

test.each([
  ['a renamed key', { code: 'integer', price: 'numeric(8,2)', tags: 'text[]' }],
  ['a decimal that outgrows its type', { id: 'integer', price: 'numeric(19,2)', tags: 'text[]' }],
  ['a name that passes to another column', { id: 'integer', tags__is_null: 'numeric(8,2)', labels: 'text[]' }],
])('needs a new copy for %s', (_, columns) => {
  expect(() => changeLayout('shop', before, typedShape(columns), [])).toThrow(CopyNeeded);
});

test('needs a new copy when a table with no key gains a column', () => {
  const keyless = layTableOut(typedShape({ a: 'text' }, { key: [] }));
  expect(() => changeLayout('shop', keyless, typedShape({ a: 'text', b: 'text' }, { key: [] }), [])).toThrow(
    CopyNeeded,
  );
});

test('holds a shape only with its key and its types, or with text in their place', () => {
  const shape = typedShape({ id: 'integer', day: 'date' });
  expect(holdsShape(layTableOut(shape, ['day']), shape)).toBe(true);
  expect(holdsShape(layTableOut(shape), typedShape({ id: 'bigint', day: 'date' }))).toBe(false);
  expect(holdsShape(layTableOut(shape), { ...shape, key: [1, 2] })).toBe(false);
});
