import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { emptyHistory, planHistory } from './history-shape';

const [id, email] = testShape(['id', 'email']).columns;
const asNumber = { typeOid: 23, type: { kind: 'builtin', sql: 'integer' } };
const asText = { typeOid: 25, type: { kind: 'builtin', sql: 'text' } };

/** The masks of a history whose table has had these columns beside its key, one after the other. */
function masksAfter(...stages) {
  const tables = stages.map((columns) => ({ ...testShape(['id']), columns: [id, ...columns] }));
  let history = emptyHistory(tables[0], 9);
  // A history is planned again once it has been converted.
  for (const table of tables)
    history = planHistory(planHistory(history, table, 'by attnum').converted, table, 'by attnum').next;
  const stored = history.columns.filter(({ name }) => !/^(id|_tailrace)/.test(name));
  return Object.fromEntries(stored.map(({ name, mask }) => [name, mask]));
}

test('masks the values that a column had under another type', () => {
  const renamed = { ...email, ...asNumber, name: 'address' };
  expect(masksAfter([{ ...email, ...asText }], [renamed], [{ ...renamed, mask: 'hash' }])).toEqual({
    address: 'hash',
    email__former_6: 'hash',
  });
});

test('masks the values of dropped columns that had the name', () => {
  expect(masksAfter([email], [{ ...email, attnum: 3 }], [], [{ ...email, attnum: 4, mask: 'null' }])).toEqual({
    email: 'null',
    email__former_6: 'null',
    email__former_7: 'null',
  });
});
