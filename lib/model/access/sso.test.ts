import { expect, test } from 'vitest';
import { claimValues, highestRole, profileOf } from './sso';

test.each([
  ['groups', { groups: ['a', 7, null, 'b'] }, ['a', 'b']],
  ['role', { role: 'not dba' }, ['not dba']],
  ['realm_access.roles', { realm_access: { roles: ['a'] }, roles: ['b'] }, ['a']],
  ['https://example.com/roles', { 'https://example.com/roles': ['a'] }, ['a']],
  ['clients.app.example.com.roles', { clients: { 'app.example.com': { roles: 'a' }, app: null } }, ['a']],
  ['groups', { groups: { a: true } }, []],
  ['email', { email: 'ada@example.com', email_verified: true }, ['ada@example.com']],
  ['email', { email: 'ada@example.com', email_verified: false }, []],
  ['email', { email: 'ada@example.com', email_verified: 'false' }, []],
  ['constructor.name', {}, []],
])('finds the claim %s', (path, claims, values) => {
  expect(claimValues(claims, path)).toEqual(values);
});

test('the highest role wins, and only a whole value in the same case gives one', () => {
  const rules = { claim: 'groups', values: { admin: ['dba'], operator: ['sre'], viewer: ['staff'] } };
  expect(highestRole(rules, ['staff', 'dba', 'sre'])).toBe('admin');
  expect(highestRole(rules, ['DBA', 'dba-trainees', 'admin'])).toBeNull();
});

test('a profile is one line of visible text, without an address that the provider doubts', () => {
  expect(profileOf({ name: ' Ada\n\u202eKing\0 ', email: 'ada@example.com' })).toEqual({
    name: 'Ada King',
    email: 'ada@example.com',
  });
  expect(profileOf({ sub: 'u1', name: '\u200b', email: 'boss@example.com', email_verified: false })).toEqual({
    name: 'u1',
    email: null,
  });
});
