import { expect, test } from 'vitest';
import { ruleChange, startEdits } from './rule-edits';

const usual = { schema: 'reporting', name: 'people' };
const rule = {
  listedAs: [],
  as: { schema: 'reporting', name: 'customers' },
  keep: 'deleted',
  masks: { email: 'hash' },
  asText: ['until'],
  heldColumns: [],
};
const change = (edits) => ruleChange({ ...startEdits(rule, usual), ...edits }, rule, usual);

test('a change has only what differs', () => {
  expect(change({ as: { schema: ' reporting', name: 'customers ' } })).toEqual({});
  expect(change({ columns: new Map(Object.entries({ email: 'hash', constructor: 'plain' })) })).toEqual({});
  expect(change({ keep: 'current' })).toEqual({ keep: 'current' });
});

test('a blank name is the usual one', () => {
  expect(change({ as: { schema: '', name: ' ' } })).toEqual({ as: null });
  expect(change({ as: { schema: 'crm', name: '' } })).toEqual({ as: { schema: 'crm', name: 'people' } });
});

test('a mask and text take each other’s place', () => {
  expect(change({ columns: new Map(Object.entries({ email: 'text', until: 'null' })) })).toEqual({
    masks: { email: 'none', until: 'null' },
    asText: { email: true, until: false },
  });
});
