import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildTuple, readValues } from '@/lib/postgres/protocol/tuple';
import { testShape } from '@/lib/testing/test-shape';
import { CopyNeeded } from '../contract/errors';
import { KeyedChanges } from './keyed-changes';
import { KeylessChanges } from './keyless-changes';

const key = fc.integer({ min: 0, max: 4 }).map(String);
const value = fc.constantFrom('a', 'b', '', null);
const operation = fc.oneof(
  {
    weight: 8,
    arbitrary: fc.record({
      kind: fc.constantFrom('insert', 'update', 'delete'),
      key,
      newKey: key,
      value,
      keepsLarge: fc.boolean(),
    }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('truncate') }) },
);

/** Applies net changes as a destination has to, and fails where one would. */
function applyKeyed(table, { truncated, deletes, moves, updates, inserts, incomplete }) {
  const complete = (tuple, stored) => readValues(tuple).map((one, index) => (one === undefined ? stored[index] : one));
  const put = (row) => {
    expect(table.has(row[0]), 'a duplicate key').toBe(false);
    table.set(row[0], row);
  };
  expect(incomplete).toEqual([]);
  if (truncated) table.clear();
  for (const tuple of deletes) table.delete(readValues(tuple)[0]);
  const moved = moves.map(({ old, row }) => complete(row, table.get(readValues(old)[0])));
  for (const { old } of moves) table.delete(readValues(old)[0]);
  moved.forEach(put);
  for (const tuple of updates) table.set(readValues(tuple)[0], complete(tuple, table.get(readValues(tuple)[0])));
  inserts.map(readValues).forEach(put);
}

test.for([
  [false, false],
  [true, false],
  [false, true],
  [true, true],
])(
  'net changes leave a keyed table as the changes one by one would (may collide: %s, every move: %s)',
  ([insertsMayCollide, wantsEveryMove]) => {
    const property = fc.property(fc.array(fc.array(operation, { maxLength: 25 }), { maxLength: 4 }), (batches) => {
      const [source, destination] = [new Map(), new Map()];
      let serial = 0;
      for (const batch of batches) {
        const changes = new KeyedChanges(testShape(['id', 'v', 'large'], { insertsMayCollide }), false, wantsEveryMove);
        for (const { kind, key, newKey, value, keepsLarge } of batch) {
          const old = source.get(key);
          const oldKey = buildTuple([key, null, null]);
          if (kind === 'truncate') {
            source.clear();
            changes.truncate();
          } else if (kind === 'insert' && !old) {
            source.set(key, [key, value, `large ${serial++}`]);
            changes.insert(buildTuple(source.get(key)));
          } else if (kind === 'delete' && old) {
            source.delete(key);
            changes.delete(oldKey);
          } else if (kind === 'update' && old) {
            const to = source.has(newKey) ? key : newKey;
            const row = [to, value, keepsLarge ? old[2] : `large ${serial++}`];
            source.delete(key);
            source.set(to, row);
            changes.update(to === key ? null : oldKey, buildTuple([to, value, keepsLarge ? undefined : row[2]]));
          }
        }
        applyKeyed(destination, changes.finish());
        expect(destination).toEqual(source);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  },
);

test('net changes leave as many of each row in a table with no key', () => {
  const step = fc.record({ from: fc.option(value, { nil: undefined }), to: fc.option(value, { nil: undefined }) });
  const property = fc.property(fc.array(value), fc.array(step), (initial, steps) => {
    const source = [...initial];
    const changes = new KeylessChanges();
    for (const { from, to } of steps) {
      if (from !== undefined && !source.includes(from)) continue;
      if (from !== undefined) source.splice(source.indexOf(from), 1);
      if (to !== undefined) source.push(to);
      if (from !== undefined && to !== undefined) changes.update(buildTuple([from]), buildTuple([to]));
      else if (from !== undefined) changes.delete(buildTuple([from]));
      else if (to !== undefined) changes.insert(buildTuple([to]));
    }
    const { deletes, inserts } = changes.finish();
    const destination = [...initial];
    for (const [gone] of deletes.map(readValues))
      expect(destination.splice(destination.indexOf(gone), 1)).toEqual([gone]);
    expect([...destination, ...inserts.flatMap(readValues)].sort()).toEqual(source.sort());
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test('a row that returns without a value is not completed from the one that left', () => {
  const changes = new KeyedChanges(testShape(['id', 'large']));
  changes.delete(buildTuple(['1', null]));
  changes.insert(buildTuple(['1', undefined]));
  const { deletes, updates, incomplete } = changes.finish();
  expect([deletes.length, updates.length, incomplete.length]).toEqual([1, 0, 1]);
});

test('a row that has to be read from the source leaves no former row under its key', () => {
  const changes = new KeyedChanges(testShape(['id', 'large'], { insertsMayCollide: true }), true);
  changes.update(buildTuple(['1', null]), buildTuple(['2', undefined]));
  const { deletes, moves, incomplete } = changes.finish();
  expect(deletes.map((row) => readValues(row)[0]).sort()).toEqual(['1', '2']);
  expect([moves.length, incomplete.length]).toEqual([0, 1]);
});

test('a change without its key asks for a copy rather than guessing', () => {
  expect(() => new KeyedChanges(testShape(['id', 'v'])).delete(buildTuple([null, 'a']))).toThrow(CopyNeeded);
});
