import { expect, it } from 'vitest';
import { sinceFirstSample, sparklinePath } from './sparkline';

it('draws a zero on the baseline, and lifts the pen over a gap', () => {
  expect(sparklinePath([0, 10, null, null, 5], 10)).toBe('M0.0 100.0h0L25.0 0.0M100.0 50.0h0');
});

it('draws nothing without samples', () => {
  expect(sparklinePath([], 10)).toBe('');
  expect(sparklinePath([null, null], 10)).toBe('');
});

it('begins at the first sample, but keeps later gaps and a least span', () => {
  const gap = (length: number) => Array(length).fill(null);
  expect(sinceFirstSample([...gap(40), 0, ...gap(19)])).toEqual([0, ...gap(19)]);
  expect(sinceFirstSample([...gap(59), 5])).toEqual([...gap(7), 5]);
});
