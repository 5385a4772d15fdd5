import { expect, test } from 'vitest';
import { project } from './projection';

const history = (...values) => ({
  fromMs: 0,
  toMs: 1000,
  points: values.map((retainedBytes, index) => ({ atMs: 1000 - (values.length - 1 - index) * 100, retainedBytes })),
});

test('reaches zero at the forecast time, from the latest sample', () => {
  expect(project(history(90, 80, null), 'retainedBytes', 300)).toEqual({
    from: { x: 900, y: 80 },
    to: { x: 1300, y: 0 },
  });
});

test('keeps its slope where zero is too far off to draw', () => {
  expect(project(history(80), 'retainedBytes', 2000).to).toEqual({ x: 1500, y: 60 });
});

test('is not drawn from nothing', () => {
  expect(project(history(null), 'retainedBytes', 300)).toBeNull();
});
