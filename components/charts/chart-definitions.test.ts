import { expect, it } from 'vitest';
import { summarize } from './chart-definitions';

it('leaves gaps out of a summary instead of counting them as zero', () => {
  const values = [null, 6, 0, null, 3, null];
  expect([summarize(values, 'Peak'), summarize(values, 'Average'), summarize(values, 'Latest')]).toEqual([6, 3, 3]);
});

it('tells no samples from samples of zero', () => {
  expect(summarize([null], 'Peak')).toBeNull();
  expect(summarize([0], 'Peak')).toBe(0);
});
