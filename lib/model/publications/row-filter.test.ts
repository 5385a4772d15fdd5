import { expect, test } from 'vitest';
import { rowFilterProblem, tidyRowFilter } from './row-filter';

test.each(['id > 5', ' WHERE id > 5 ; ', 'where\nid > 5;'])('%j is taken as its condition', (pasted) => {
  expect(tidyRowFilter(pasted)).toBe('id > 5');
});

test('a column whose name begins with "where" is left alone', () => {
  expect(tidyRowFilter('where_from is null')).toBe('where_from is null');
});

test.each([`note <> 'it''s ) ; -- $1'`, `"odd)name" > 1`, String.raw`code ~ '^\d+$'`, '(a > 1) and (b < 2)'])(
  '%s is one expression',
  (filter) => expect(rowFilterProblem(filter)).toBeUndefined(),
);

test.each([
  ['a > 1) or (b > 1', /did not open/],
  ['(a > 1', /not closed/],
  ["a = 'x", /quote is not closed/],
  [String.raw`a = E'it\'s'`, /backslash/],
  ['a = $$x$$', /single quotes/],
  ['a > 1 -- recent', /comment/],
  ['a = ‘eu’', /straight quotes/],
  ['a > 1; b > 1', /one expression/],
])('%s is refused', (filter, cause) => expect(rowFilterProblem(filter)).toMatch(cause));
