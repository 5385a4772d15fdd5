import pg from 'pg';
import { expect, test } from 'vitest';
import { formatJson, formatTable } from './query-output';

const { TEXT, INT8, BOOL, TIMESTAMPTZ, FLOAT8 } = pg.types.builtins;

test('lines columns up, wide characters included, and keeps control characters out of the terminal', () => {
  const rows = [
    ['注文', '7'],
    ['a\n\x1b[2J', '1200'],
    [null, null],
  ];
  expect(formatTable({ columns: ['name', 'n'], typeOids: [TEXT, INT8], rows }).split('\n')).toEqual([
    ' name       |    n',
    '------------+------',
    ' 注文       |    7',
    ' a\\n\\x1b[2J | 1200',
    '            |',
    '(3 rows)',
  ]);
});

test('gives JSON its own types without rounding', () => {
  const json = formatJson({
    columns: ['name', 'big', 'ok', 'at', 'odd', 'none'],
    typeOids: [TEXT, INT8, BOOL, TIMESTAMPTZ, FLOAT8, INT8],
    rows: [['"12"', '9007199254740993', 'f', '2026-01-02 03:04:05.678+00', '-Infinity', null]],
  });
  expect(json).toContain('"big": 9007199254740993');
  expect(JSON.parse(json)).toMatchObject([
    { name: '"12"', ok: false, at: '2026-01-02T03:04:05.678Z', odd: '-Infinity', none: null },
  ]);
});

test('refuses JSON that would lose a column', () => {
  expect(() => formatJson({ columns: ['a', 'a'], typeOids: [TEXT, TEXT], rows: [] })).toThrow(
    'Two columns are named a',
  );
});
