import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { whyFileIsDoubted } from './unlogged-time';

const WRAP = 2 ** 32;
const STORED = testShape(['id'], { toastOid: 0, fileHistory: { horizonXid: WRAP - 10, truncatedBy: [3] } });
const REWRITE = { madeBy: [5], isFromTruncate: false, rowXids: [5], hasRewrittenRows: true, nextXid: WRAP + 10 };
const NO_TRUNCATES = { publishes: { deletes: true, truncates: false } };
const EMPTY = { rowXids: [], hasRewrittenRows: false };

test.for([
  ['rows from both sides of a wraparound, all since the horizon', {}, { rowXids: [WRAP - 10, 5] }, true],
  ['a row from before the horizon', {}, { rowXids: [5, WRAP - 11] }, false],
  ['a frozen row whose ID seems to lie ahead', {}, { rowXids: [1000] }, false],
  ['an empty file', {}, EMPTY, true],
  ['a streamed TRUNCATE', {}, { ...EMPTY, madeBy: [3, 4] }, false],
  ['a rewrite in the transaction of a streamed TRUNCATE', {}, { madeBy: [3] }, true],
  ['an empty file where truncates are not published', NO_TRUNCATES, EMPTY, false],
  ['rewritten rows where truncates are not published', NO_TRUNCATES, {}, true],
  ['a shape from an earlier release', { toastOid: null, fileHistory: undefined }, {}, false],
])('judges %s', ([, shape, origin, isDoubted]) => {
  const stored = { ...STORED, ...shape };
  const reading = { fileOrigins: new Map([[stored.oid, { ...REWRITE, ...origin }]]) };
  const reason = whyFileIsDoubted(stored, { ...stored, fileNode: 1, toastOid: 0 }, reading, undefined);
  expect(reason !== undefined).toBe(isDoubted);
});
