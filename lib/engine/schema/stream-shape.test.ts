import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { mayHideAnotherColumn, shapeInStream } from './stream-shape';

/** Names in the order of their attnums, with a dash for a dropped column and a # after the name of an integer. */
function shapeOf(text) {
  const shape = testShape(text.split(' '));
  const columns = shape.columns.filter(({ name }) => name !== '-');
  return { ...shape, columns: columns.map((column) => ({ ...column, typeOid: column.name.endsWith('#') ? 23 : 25 })) };
}

function relationOf(text) {
  const columns = shapeOf(text).columns.map((column) => ({ ...column, isKey: column.attnum === 1 }));
  return { identityIsFull: false, columns };
}

// The stored shape, the names in the stream, the catalog's shape, and the attnums that the stream's columns had.
test.for([
  ['id a', 'id a b', 'id a b', [1, 2, 3]],
  ['id a', 'id a b', 'id a b c', [1, 2, 3]],
  ['id a', 'id x', 'id x', [1, 2]],
  ['id a', 'id a b', 'id x b', [1, 2, 3]],
  ['id a b', 'id b', 'id - b', [1, 3]],
  ['id a', 'id n#', 'id - n#', [1, 3]],
  // The stream's name belongs to neither end.
  ['id a', 'id between', 'id x', undefined],
  // "a" may have been called "b" before it was dropped.
  ['id a', 'id b', 'id - b', undefined],
  // The column that came and went may have been called "b" too.
  ['id a', 'id a b', 'id a - b', undefined],
])('stored as (%s), sent as (%s) and now (%s), a row has the columns %j', ([stored, sent, current, attnums]) => {
  const shape = shapeInStream(relationOf(sent), shapeOf(stored), shapeOf(current));
  expect(shape?.columns.map(({ attnum }) => attnum)).toEqual(attnums);
});

test.for([
  ['id a', 'id a b', false],
  ['id a', 'id -', false],
  ['id a', 'id - n#', false],
  ['id a', 'id - b', true],
  ['id a', 'id - -', true],
])('between (%s) and (%s), another column may have passed for a dropped one: %s', ([stored, current, expected]) => {
  expect(mayHideAnotherColumn(shapeOf(stored), shapeOf(current), shapeOf(current))).toBe(expected);
});
