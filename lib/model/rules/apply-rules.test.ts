import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { applyRules, describeRules } from './apply-rules';
import { deliveredShape } from './delivered-shape';

const people = { schema: 'public', name: 'people' };
const customers = { schema: 'reporting', name: 'customers' };
const rule = { ...people, as: customers, masks: { email: 'hash' } };
const bound = (...names) => names.map((name, index) => ({ name, attnum: index + 1 }));
const binding = { ...people, systemIdentifier: '1', oid: 1, columns: bound('id', 'email') };
const table = (oid, name, ...columns) => testShape(columns, { oid, name });

function apply(
  shapes,
  { rules = { tables: [rule] }, bindings = [binding], earlier = [], systemIdentifier = '1' } = {},
) {
  return applyRules(shapes, {
    rules,
    bindings,
    systemIdentifier,
    earlier: (oid) => earlier.find((one) => one.oid === oid),
  });
}

test('leaves a table that no rule touches as it is', () => {
  const other = table(2, 'constructor', 'id');
  expect(apply([other], { rules: { schemas: {}, tables: [rule] } })[0]).toBe(other);
  expect(deliveredShape(other)).toBe(other);
});

test('follows renames that no pipeline saw, and also applies to what takes the old names', () => {
  const shapes = apply([
    table(1, 'persons', 'id', 'address', 'email', 'tax_id'),
    table(2, 'people', 'id', 'email', 'mail'),
  ]);
  expect(shapes.map(describeRules)).toMatchObject([
    { as: null, masks: { address: 'hash', email: 'hash' }, heldColumns: ['tax_id'] },
    { as: customers, masks: { email: 'hash' }, heldColumns: ['mail'] },
  ]);
});

test('stays with a table that was made again and then renamed', () => {
  const earlier = apply([table(2, 'people', 'id', 'email')]);
  expect(describeRules(apply([table(2, 'persons', 'id', 'address')], { earlier })[0])).toMatchObject({
    as: customers,
    masks: { address: 'hash' },
  });
});

test('trusts no number on another cluster, and holds back what it then cannot account for', () => {
  const shapes = apply([table(1, 'orders', 'id', 'total'), table(2, 'people', 'id', 'address')], {
    systemIdentifier: '2',
  });
  expect(shapes.map(describeRules)).toMatchObject([undefined, { masks: {}, heldColumns: ['address'] }]);
});

test('holds a new column until it is accepted', () => {
  const rules = { newColumns: 'hold' };
  const wider = [table(1, 'people', 'id', 'note')];
  const earlier = apply(wider, { rules, bindings: [], earlier: [table(1, 'people', 'id')] });
  expect(deliveredShape(apply(wider, { rules, bindings: [], earlier })[0]).columns).toHaveLength(1);
  const bindings = [{ ...binding, columns: undefined, accepted: [{ name: 'note', attnum: 2 }] }];
  expect(deliveredShape(apply(wider, { rules, bindings, earlier })[0]).columns).toHaveLength(2);
});

test('refuses a mask that would make keys alike', () => {
  const [shape] = apply([table(1, 'people', 'id', 'email')], {
    rules: { tables: [{ ...people, masks: { id: 'redact' } }] },
  });
  expect(shape.problem?.message).toContain('"id"');
});

test('leaves a name with the table that had it', () => {
  const rules = { tables: [{ ...people, keep: 'history' }] };
  const earlier = apply([table(1, 'people', 'id', 'email')], { rules });
  const shapes = apply([table(2, 'people_history', 'id'), table(1, 'people', 'id', 'email')], { rules, earlier });
  expect(shapes.map(({ problem }) => problem?.message)).toEqual([
    expect.stringContaining('public.people_history'),
    undefined,
  ]);
});
