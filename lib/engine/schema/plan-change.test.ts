import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { planChange } from './plan-change';

const BEFORE = testShape(['id', 'a', 'b']);
const [ID, A, B] = BEFORE.columns;
const C = { ...B, attnum: 4, name: 'c' };
const PUBLICATION = { xmin: '1', settings: '10 f', deadRowsBefore: 0 };
const REWRITTEN = { fileNode: 1 };
const leaf = (oid, more = {}) => ({
  oid,
  fileNode: oid,
  attachment: ' 1',
  bornEmpty: true,
  bounds: `(id = ${oid})`,
  ...more,
});
const PARTITIONED = { insertsMayCollide: true, leaves: [leaf(1), leaf(2)] };

test.for([
  ['nothing', {}, []],
  ['VACUUM FULL', REWRITTEN, []],
  ['a new column', { columns: [ID, A, B, C] }, ['column "c" added']],
  ['a dropped column', { columns: [ID, A] }, ['column "b" dropped']],
  ['a renamed column', { columns: [ID, A, { ...B, name: 'c', version: '2' }] }, ['column "b" renamed to "c"']],
  ['a wider column', { columns: [ID, A, { ...B, typeModifier: 24, version: '2' }] }, ['column "b" widened']],
  ['a wider key', { columns: [{ ...ID, typeModifier: 24 }, A, B], keyConstraint: 2 }, ['column "id" widened']],
  ['a new enum label', { columns: [ID, A, { ...B, typeParts: ['label 1 x'] }] }, []],
  ['what a shape from an earlier release lacks', { keyIsIdentity: true, publication: PUBLICATION, toastOid: 0 }, []],
  ['a renamed table', { name: 'u' }, ['renamed from public.t']],
])('%s keeps the rows', ([, change, alterations]) => {
  expect(planChange(BEFORE, { ...BEFORE, ...change })).toEqual({ kind: 'keep', alterations });
});

test.for([
  ['a volatile default', {}, { ...REWRITTEN, columns: [ID, A, B, C] }, 'added and the table rewritten'],
  [
    'ALTER TYPE … USING',
    {},
    { ...REWRITTEN, columns: [ID, A, { ...B, version: '2' }] },
    'changed and the table rewritten',
  ],
  ['another type', {}, { columns: [ID, A, { ...B, typeOid: 23 }] }, 'another type'],
  ['another currency', {}, { columns: [ID, A, { ...B, moneyScale: 0 }] }, 'other decimals'],
  [
    'a renamed label',
    { columns: [ID, { ...A, typeParts: ['label 1 x'] }, B] },
    { columns: BEFORE.columns },
    'was altered',
  ],
  ['a name used again', {}, { columns: [ID, A, { ...C, name: 'b' }] }, 'now belongs to another column'],
  ['a column that joins the column list', { columns: [ID, A] }, { columns: BEFORE.columns }, 'newly published'],
  [
    'a drop and a rewrite with no key',
    { key: [] },
    { ...REWRITTEN, columns: [ID, A] },
    'dropped and the table rewritten',
  ],
  ['another key', {}, { key: [2] }, 'key changed'],
  ['a key made again', {}, { keyConstraint: 2 }, 'key changed'],
  ['a new row filter', {}, { membership: 'other' }, 'publication'],
  [
    'options set anew',
    { publication: PUBLICATION },
    { publication: { ...PUBLICATION, xmin: '2', deadRowsBefore: 1 } },
    'options',
  ],
  [
    'SET LOGGED on a partition, where truncates are not published',
    { ...PARTITIONED, leaves: [leaf(1, { toastOid: 5 })], publishes: { deletes: true, truncates: false } },
    { leaves: [leaf(1, { fileNode: 9, toastOid: 6 })] },
    'SET UNLOGGED',
  ],
  ['SET LOGGED', { toastOid: 1 }, { toastOid: 2 }, 'SET UNLOGGED'],
  [
    'a changed hash partition',
    PARTITIONED,
    { leaves: [leaf(1), leaf(2, { fileNode: 9, bounds: null })] },
    'cannot be picked out',
  ],
  ['a dropped partition and a rename', PARTITIONED, { leaves: [leaf(1)], name: 'u' }, 'changed together'],
])('%s costs a copy', ([, start, change, reason]) => {
  const before = { ...BEFORE, ...start };
  expect(planChange(before, { ...before, ...change })).toEqual({
    kind: 'copy',
    reason: expect.stringContaining(reason),
  });
});

test.for([
  ['a new, empty partition', { leaves: [leaf(1), leaf(2), leaf(3)] }, undefined],
  ['an attached one', { leaves: [leaf(1), leaf(2), leaf(3, { bornEmpty: false })] }, 3],
  ['a truncated one', { leaves: [leaf(1, { fileNode: 9 }), leaf(2)] }, 1],
  ['a dropped one', { leaves: [leaf(1)] }, 2],
  [
    'a dropped one, where deletes are not published',
    { leaves: [leaf(1)], publishes: { deletes: false, truncates: true } },
    undefined,
  ],
])('%s costs only its own rows, if any', ([, change, oid]) => {
  const before = { ...BEFORE, ...PARTITIONED };
  expect(planChange(before, { ...before, ...change })).toEqual(
    oid ? { kind: 'refresh', condition: `(id = ${oid})`, leafOids: [oid] } : { kind: 'keep', alterations: [] },
  );
});

test('a table that a lock hides is judged later', () => {
  expect(planChange(BEFORE, { ...BEFORE, isObscured: true })).toEqual({ kind: 'unknown' });
});
