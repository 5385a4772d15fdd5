import { expect, test } from 'vitest';
import { commitDueAtMs } from './write-timing';

test.for([
  ['never, with nothing to store', {}, false, Infinity],
  ['a second after the last write, with only a position to store', {}, true, 1200],
  ['at once, when the source asks', { isUrged: true }, true, 0],
  ['as soon as it has a transaction', { begunAtMs: 500 }, true, 500],
  ['a little later in a backlog', { begunAtMs: 500, isBacklog: true }, true, 600],
  ['after the batch wait time', { begunAtMs: 500, isBacklog: true, batchWaitMs: 3000 }, true, 3500],
])('a batch is committed %s', ([, timing, hasMoved, expected]) => {
  expect(commitDueAtMs({ batchWaitMs: 0, ...timing }, hasMoved, 200)).toBe(expected);
});
