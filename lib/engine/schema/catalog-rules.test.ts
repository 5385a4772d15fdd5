import { expect, test } from 'vitest';
import { testShape } from '@/lib/testing/test-shape';
import { CatalogRules } from './catalog-rules';

test('stops a table that would send a masked partition in clear, until one of their rules is changed', () => {
  const people = testShape(['id', 'email'], { oid: 1, name: 'people' });
  const root = testShape(['id', 'email'], { oid: 2, name: 'everyone', leaves: [{ oid: 1, bounds: null }] });
  const masking = (stored, ...names) => {
    const tables = names.map((name) => ({ schema: 'public', name, masks: { email: 'null' as const } }));
    return new CatalogRules({ rules: { rules: { tables }, bindings: [] } }, '1', stored);
  };
  const stored = masking([], 'people').applyToAll([people]);
  const problemUnder = (...names) => masking(stored, ...names).applyToAll([root])[0]!.problem;
  expect(problemUnder('people')?.message).toContain('public.people has a mask on "email"');
  expect([problemUnder('people', 'everyone'), problemUnder()]).toEqual([null, null]);
});
