import { expect, it } from 'vitest';
import { sparklinePath } from './sparkline-path';

it('draws a zero on the baseline, and lifts the pen over a gap', () => {
  expect(sparklinePath([0, 10, null, null, 5], 10)).toBe('M0.0 100.0h0L25.0 0.0M100.0 50.0h0');
});

it('draws nothing without samples', () => {
  expect(sparklinePath([], 10)).toBe('');
  expect(sparklinePath([null, null], 10)).toBe('');
});
