import { expect, test } from 'vitest';
import { extendTrend, growthBytesPerSecond } from './retention-trend';

function growthAfter(seconds, retainedAt) {
  let trend = [];
  for (let second = 0; second <= seconds; second += 3) trend = extendTrend(trend, second * 1000, retainedAt(second));
  return growthBytesPerSecond(trend, seconds * 1000, retainedAt(seconds));
}

test('a steady rise gives its rate, once it has lasted a minute', () => {
  expect(growthAfter(57, (second) => second * 100)).toBeNull();
  expect(growthAfter(900, (second) => second * 100)).toBe(100);
});

test('neither the sawtooth of a healthy slot nor a rise long past is growth', () => {
  expect(growthAfter(899, (second) => (second % 30) * 100)).toBeNull();
  expect(growthAfter(900, (second) => Math.min(second, 100))).toBeNull();
});
