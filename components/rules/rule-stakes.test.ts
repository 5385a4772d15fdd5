import { expect, test } from 'vitest';
import { findStakes, isFinal } from './rule-stakes';

const table = { schema: 'public', name: 'people' };
const rule = (fields) => ({
  listedAs: [table],
  as: null,
  keep: 'current',
  masks: {},
  asText: [],
  heldColumns: [],
  ...fields,
});
const stakes = (before, after, copied = [table]) =>
  findStakes({ copied, renamed: [], erased: [] }, [{ ...table, before: rule(before), after: rule(after) }]);
const masks = { email: 'hash' };

test('a new mask is final only where it rewrites what the source no longer has', () => {
  expect(isFinal(stakes({}, { masks }))).toBe(false);
  expect(isFinal(stakes({}, { masks, keep: 'history' }))).toBe(false);
  expect(isFinal(stakes({ keep: 'history' }, { masks, keep: 'history' }))).toBe(true);
  expect(isFinal(stakes({ keep: 'history' }, { masks, keep: 'history' }, []))).toBe(false);
  expect(isFinal(stakes({ keep: 'deleted', heldColumns: ['email'] }, { masks, keep: 'deleted' }))).toBe(false);
});

test('taking the last mask away also reveals the columns that it held back', () => {
  expect(stakes({ masks, heldColumns: ['ssn'] }, {}).revealed).toEqual(['people.email', 'people.ssn']);
  expect(stakes({ masks }, { masks: { email: 'null' } }).revealed).toEqual([]);
});
