import { expect, test } from 'vitest';
import { parseEnvironment } from './environment';

const WHOLE = {
  TAILRACE_OIDC_ISSUER: 'https://id.example.com/realms/main',
  TAILRACE_OIDC_CLIENT_ID: 'tailrace',
  TAILRACE_OIDC_CLIENT_SECRET: 'hunter2',
  TAILRACE_OIDC_ADMINS: 'dba',
};

test('single sign-on is off until it is configured, and reads values as people paste them', () => {
  expect(parseEnvironment({ TAILRACE_OIDC_ISSUER: ' ' }).sso).toBeUndefined();
  expect(
    parseEnvironment({
      ...WHOLE,
      TAILRACE_OIDC_ISSUER: ' "https://ID.example.com/realms/main/.well-known/openid-configuration" ',
      TAILRACE_OIDC_OPERATORS: 'On call, sre,\r',
      TAILRACE_OIDC_VIEWERS: `'["cn=Staff,ou=groups"]'`,
      TAILRACE_OIDC_SCOPES: 'profile, groups openid',
    }).sso,
  ).toEqual({
    issuer: 'https://id.example.com/realms/main',
    clientId: 'tailrace',
    clientSecret: 'hunter2',
    scope: 'openid profile groups',
    roles: {
      claim: 'groups',
      values: { admin: ['dba'], operator: ['On call', 'sre'], viewer: ['cn=Staff,ou=groups'] },
    },
    sessionMinutes: 480,
  });
});

test.each([
  ['TAILRACE_OIDC_ISSUER', '', /^TAILRACE_OIDC_CLIENT_ID is set, so .* needs TAILRACE_OIDC_ISSUER\.$/],
  ['TAILRACE_OIDC_CLIENT_SECRET', '', /needs TAILRACE_OIDC_CLIENT_SECRET\.$/],
  ['TAILRACE_OIDC_ADMINS', ' , ', /would admit nobody/],
  ['TAILRACE_OIDC_ADMINS', '[dba]', /JSON list/],
  ['TAILRACE_OIDC_ISSUER', 'id.example.com', /must look like/],
  ['TAILRACE_OIDC_ISSUER', 'https://me:hunter2@id.example.com', /must look like/],
  ['TAILRACE_OIDC_ISSUER', 'http://127.0.0.1.example.com', /must begin with https/],
  ['TAILRACE_OIDC_SESSION_MINUTES', '8h', /whole number from 5/],
])('refuses %s=%s, naming the cause and no secret', (name, value, cause) => {
  const parse = () => parseEnvironment({ ...WHOLE, [name]: value });
  expect(parse).toThrow(cause);
  expect(parse).not.toThrow('hunter2');
});
