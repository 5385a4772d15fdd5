import { expect, it } from 'vitest';
import { CHARTS, figureOf, summarize } from './chart-definitions';

it('leaves gaps out of a summary instead of counting them as zero', () => {
  const values = [null, 6, 2, null, 4, null];
  expect([summarize(values, 'highest'), summarize(values, 'average'), summarize(values, 'lowest')]).toEqual([6, 4, 2]);
});

it('tells no samples from samples of zero', () => {
  expect(summarize([null], 'highest')).toBeNull();
  expect(summarize([0], 'highest')).toBe(0);
});

it('says "At least" only of a lag whose beginning was not sampled', () => {
  const lag = (...points) => figureOf(CHARTS[0].extra, points, 'highest');
  const afterGap = { lagMs: 5000, exactLagMs: null };
  expect(lag(afterGap, { lagMs: 2000, exactLagMs: 2000 })).toBe('At least 5 s');
  expect(lag(afterGap, { lagMs: 9000, exactLagMs: 9000 })).toBe('9 s');
  expect(lag({ lagMs: 0, exactLagMs: null })).not.toContain('At least');
});
