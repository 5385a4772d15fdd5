import { expect, it } from 'vitest';
import { summarize } from './chart-definitions';

it('leaves gaps out of a summary instead of counting them as zero', () => {
  const values = [null, 6, 2, null, 4, null];
  expect([summarize(values, 'highest'), summarize(values, 'average'), summarize(values, 'lowest')]).toEqual([6, 4, 2]);
});

it('tells no samples from samples of zero', () => {
  expect(summarize([null], 'highest')).toBeNull();
  expect(summarize([0], 'highest')).toBe(0);
});
