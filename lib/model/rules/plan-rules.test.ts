import { expect, test } from 'vitest';
import { applyRules, describeRules } from './apply-rules';
import { changeRule, checkChange } from './change-rule';
import { checkRules } from './check-rules';
import { isSameRules } from './compare-rules';
import { plainColumn } from './delivered-shape';
import { planRules } from './plan-rules';
import { rulesSchema } from './rules';
import { suggestMask } from './suggest-mask';

const named = (name, schema = 'public') => ({ schema, name });
const PEOPLE = named('people');
const NONE = { rules: {}, bindings: [], reported: [] };

const table = (oid, name, ...columns) => ({
  ...named(name),
  oid,
  columns: columns.flatMap((column, index) => (column ? plainColumn(index + 1, column, 'text') : [])),
  key: [1],
  leaves: null,
  problem: null,
});
const SHAPES = [table(1, 'people', 'id', 'email'), table(2, 'orders', 'id')];
const MASKED = { tables: [{ ...PEOPLE, masks: { email: 'hash' } }] };

const save = (saved, rules, shapes, accepting) => ({
  ...planRules(saved, rules, { systemIdentifier: 'one', shapes }, accepting),
  reported: [],
});

/** As an engine sees them that has nothing at its destination yet, and so has only the bindings to go by. */
const delivered = (saved, shapes) =>
  applyRules(shapes, { ...saved, systemIdentifier: 'one', earlier: () => undefined }).map(describeRules);

function check(rules, { saved = NONE, shapes = SHAPES, type = 'postgres' } = {}) {
  const facts = { saved: saved.rules, destination: { type }, lineages: [], hasRun: true };
  return checkRules({ ...save(saved, rules, shapes), ...facts });
}

const forPeople = (rule) => ({ tables: [{ ...PEOPLE, ...rule }] });

test.each([
  [{ tables: [named('People ')] }, 'rule_table_missing', 'exactly as public.people'],
  [{ tables: [named('public.people')] }, 'rule_table_missing', 'exactly as public.people'],
  [forPeople({ masks: { '"Email"': 'hash' } }), 'rule_column_missing', 'exactly as email'],
  [forPeople({ asText: ['phone'] }), 'rule_column_missing', 'id and email'],
  [{ schemas: { Public: 'x' } }, 'rule_schema_missing', 'exactly as public'],
  [forPeople({ masks: { id: 'redact' } }), 'rule_not_applicable', 'hash'],
  [forPeople({ as: named('orders') }), 'rule_name_collision', 'another name'],
  [
    {
      tables: [
        { ...PEOPLE, as: named('orders_history') },
        { ...named('orders'), keep: 'history' },
      ],
    },
    'rule_name_collision',
    'another name',
  ],
  [{ tables: [PEOPLE, { ...PEOPLE, keep: 'history' }] }, 'rule_repeated', 'one rule'],
  [{ schemas: { public: 'pg_x' } }, 'rule_name_reserved', 'another name'],
  [forPeople({ as: named('_Tailrace_x') }), 'rule_name_reserved', 'another name'],
  [forPeople({ as: named('é'.repeat(28)), keep: 'history' }), 'rule_name_too_long', 'shorter'],
])('%j is refused', (rules, code, fix) => {
  expect(check(rules)).toMatchObject([{ code, severity: 'blocking', fix: expect.stringContaining(fix) }]);
});

test('what is kept is not given to a webhook, cut off from its key, or erased without a word', () => {
  const rules = forPeople({ masks: { id: 'hash' }, keep: 'deleted' });
  const saved = save(NONE, rules, SHAPES);
  expect(check(rules, { type: 'webhook' })).toMatchObject([{ code: 'rule_keep_unsupported' }]);
  expect(check(forPeople({ keep: 'deleted' }), { saved })).toMatchObject([{ code: 'rule_key_stays_hashed' }]);
  expect(check({}, { saved })).toMatchObject([{ code: 'rule_erases_kept_rows', severity: 'warning' }]);
});

test('saving again after renames refuses nothing, unmasks nothing and accepts nothing', () => {
  const shapes = [table(1, 'folk', 'id', 'address', 'tax'), table(3, 'people', 'id', 'email', 'extra')];
  const first = save(NONE, MASKED, SHAPES);
  expect(check(MASKED, { saved: first, shapes })).toEqual([]);
  const again = save(save(first, MASKED, shapes), MASKED, shapes);
  expect(delivered(again, [table(1, 'a', 'id', 'b', 'tax'), table(3, 'c', 'id', 'd', 'extra')])).toMatchObject([
    { masks: { b: 'hash' }, heldColumns: ['tax'] },
    { masks: { d: 'hash' }, heldColumns: ['extra'] },
  ]);
  const relisted = save(first, { tables: [{ ...named('folk'), masks: { address: 'null' } }] }, shapes);
  expect(delivered(relisted, shapes)[0]).toMatchObject({ masks: { address: 'null' }, heldColumns: ['tax'] });
});

test('a table that only the engine saw under the name of a rule keeps that rule', () => {
  const rules = { listedAs: [PEOPLE], heldColumns: [] };
  const saved = { ...save(NONE, MASKED, SHAPES), reported: [{ ...named('folk'), oid: 3, rules }] };
  const shapes = [table(3, 'folk', 'id', 'email')];
  expect(delivered(save(saved, MASKED, shapes), shapes)).toMatchObject([{ masks: { email: 'hash' } }]);
});

test('an acceptance is of one column, and not of a later one of its name', () => {
  const shapes = [table(1, 'people', 'id', 'email', 'note')];
  const accepted = save(save(NONE, MASKED, SHAPES), MASKED, shapes, { oid: 1, columns: [{ name: 'note', attnum: 3 }] });
  expect(delivered(accepted, shapes)[0].heldColumns).toEqual([]);
  const later = [table(1, 'people', 'id', 'email', null, 'note')];
  expect(delivered(save(accepted, MASKED, later), later)[0].heldColumns).toEqual(['note']);
});

test("one table's rule is changed by present names, and never at the cost of another table's mask", () => {
  const first = save(NONE, MASKED, SHAPES);
  function attempt(shapes, change) {
    const plan = save(first, MASKED, shapes);
    const rules = changeRule(plan, plan.tables[0].after, change);
    return { rules, checks: checkChange(plan, save(first, rules, shapes), plan.tables[0].after, change) };
  }
  const renamed = table(1, 'folk', 'id', 'address');
  const successor = table(3, 'people', 'id', 'email');
  expect(attempt([renamed], { masks: { address: 'redact' } })).toEqual({
    rules: forPeople({ masks: { address: 'redact' } }),
    checks: [],
  });
  expect(attempt([renamed], { masks: { address: 'none' } })).toEqual({ rules: { tables: [] }, checks: [] });
  expect(attempt([successor, renamed], { asText: { id: true } }).checks).toEqual([]);
  expect(attempt([successor, renamed], { masks: { email: 'none' } }).checks).toMatchObject([{ code: 'rule_shared' }]);
  expect(attempt([renamed, successor], { masks: { address: 'none' } }).checks).toMatchObject([{ code: 'rule_shared' }]);
});

test('words count as they are meant, and order and defaults do not count', () => {
  const typed = rulesSchema.parse({
    newColumns: 'Include',
    tables: [{ ...PEOPLE, masks: { b: null, a: ' HASH ' }, keep: 'Current', asText: [] }],
  });
  expect(isSameRules(typed, forPeople({ masks: { a: 'hash', b: 'null' } }))).toBe(true);
  expect(isSameRules(typed, forPeople({ masks: { a: 'hash' } }))).toBe(false);
});

test('masks are suggested for columns that hold a value, and not for those about one', () => {
  const names = ['Email', 'billingAddress2', 'password_hash', 'tax_id', 'email_verified_at', 'address_id', 'shipped'];
  expect(names.map((name) => suggestMask(name, false))).toEqual(['hash', 'redact', 'null', 'hash', null, null, null]);
  expect(suggestMask('token', true)).toBe('hash');
});
