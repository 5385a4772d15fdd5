import { expect, test } from 'vitest';
import { decideOwnership } from './ownership';

const ORDERS = { schema: 'public', name: 'orders' };
const ASSIGNMENT = { pipelineId: 'ours', replaceableTables: [{ ...ORDERS, occupantId: 'agreed' }] };

test.each([
  ['a free name', null, false, null, 'may_write'],
  ['its own table', 'ours', false, 'made', 'may_write'],
  ["another pipeline's claim on a table that was dropped", 'theirs', false, null, 'fed_by_another'],
  ["another pipeline's table, despite a consent", 'theirs', true, 'agreed', 'fed_by_another'],
  ["a user's table, with a consent", null, true, 'agreed', 'may_write'],
  ['a table that was made after the consent', null, true, 'later', 'not_ours'],
  ["a user's table that has taken the place of its own", 'ours', true, 'later', 'not_ours'],
  ['a view', null, true, null, 'not_ours'],
])('%s', (_, claimedBy, isForeign, occupantId, verdict) => {
  expect(decideOwnership(ASSIGNMENT, ORDERS, { claimedBy, isForeign, occupantId })).toBe(verdict);
});

test('a consent covers only the source table that it was given for', () => {
  const occupancy = { claimedBy: null, isForeign: true, occupantId: 'agreed' };
  expect(decideOwnership(ASSIGNMENT, { ...ORDERS, name: 'users' }, occupancy)).toBe('not_ours');
});
