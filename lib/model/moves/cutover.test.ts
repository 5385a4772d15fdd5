import { expect, test } from 'vitest';
import { compareCounts } from './cutover';

test('a count that grows is a write, and one that falls is the base for the next', () => {
  expect(compareCounts({ 1: 5, 2: 5 }, { 1: 5, 2: 6, '2/9': 1, '3/8': 1 })).toEqual({
    grownOids: ['2', '3'],
    hasFallen: false,
    base: { 1: 5, 2: 5 },
  });
  const reset = compareCounts({ 1: 5, 2: 5 }, { 1: 2 });
  expect(reset).toMatchObject({ grownOids: [], hasFallen: true });
  expect(compareCounts(reset.base, { 1: 2, 2: 1 }).grownOids).toEqual(['2']);
});
