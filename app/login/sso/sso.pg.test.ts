import { generateKeyPairSync } from 'node:crypto';
import { NextRequest } from 'next/server';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import * as personSessions from '@/app/api/v1/people/[id]/sessions/route';
import * as people from '@/app/api/v1/people/route';
import * as session from '@/app/api/v1/session/route';
import * as tokens from '@/app/api/v1/tokens/route';
import { signOutIfRulesChanged } from '@/lib/control/access/manage-people';
import { appStore } from '@/lib/control/app-store';
import { getConfig, provideConfig } from '@/lib/host/config';
import { parseEnvironment } from '@/lib/host/environment';
import { logger } from '@/lib/host/logger';
import { ensureFirstToken } from '@/lib/store/access/tokens';
import { openStore } from '@/lib/store/store';
import { startIdentityProvider } from '@/lib/testing/identity-provider';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { STORE_OPTIONS } from '@/lib/testing/test-installation';
import * as link from '../route';
import * as callback from './callback/route';
import * as begin from './route';

// As behind a proxy that does TLS and says nothing of it: requests arrive at another address than the public one.
const PUBLIC_URL = 'https://tailrace.test';
const ADMIN = { authorization: 'Bearer the first token' };
const provider = await startIdentityProvider(PUBLIC_URL);
const ownKey = provider.signingKey;
const warn = vi.spyOn(logger, 'warn').mockImplementation(() => undefined);
let database;

function configure(more = {}) {
  const { sso } = parseEnvironment({ ...provider.variables, ...more });
  provideConfig({ ...STORE_OPTIONS, databaseUrl: database.url, dataDir: '', publicUrl: PUBLIC_URL, sso });
}

beforeAll(async () => {
  database = await newDestinationDatabase();
  configure();
  await (await openStore({ ...STORE_OPTIONS, ...getConfig() })).close();
  await ensureFirstToken(appStore(), 'the first token');
});

afterEach(() => {
  Object.assign(provider, { idTokenClaims: undefined, signingKey: ownKey, fails: undefined, hangs: undefined });
  warn.mockClear();
  configure();
});

afterAll(async () => {
  provider.close();
  await appStore().close();
});

async function call(handler, { method = 'GET', search = '', headers = {}, body = undefined, params = {} } = {}) {
  const request = new NextRequest(`http://127.0.0.1:3000/${search}`, { method, headers, body: JSON.stringify(body) });
  const response = await handler(request, { params: Promise.resolve(params) });
  const setCookies = response.headers.getSetCookie();
  const kept = setCookies.filter((cookie) => !cookie.includes('Max-Age=0'));
  return {
    status: response.status,
    location: response.headers.get('location'),
    setCookies,
    cookie: kept.map((cookie) => cookie.split(';')[0]).join('; '),
    body: await response.json().catch(() => undefined),
  };
}

async function leave(account, next = '/logs/replication') {
  const { location, cookie } = await call(begin.GET, { search: `?${new URLSearchParams({ next })}` });
  return { cookie, back: await provider.visit(location, account) };
}
const comeBack = ({ cookie, back }) => call(callback.GET, { search: back.search, headers: { cookie } });

async function signIn(account, claims, next?: string) {
  provider.accounts[account] = claims;
  return comeBack(await leave(account, next));
}

const whoIs = async ({ cookie }) => {
  const { status, body } = await call(session.GET, { headers: { cookie } });
  return status === 200 ? body : status;
};
const refused = (why) => ({ location: expect.stringMatching(new RegExp(`^/sign-in\\?.*&link=${why}$`)), cookie: '' });
const listed = async (subject) =>
  (await call(people.GET, { headers: ADMIN })).body.find((one) => one.subject === subject);
const actionsOf = async (name) =>
  (
    await database.query(`select action from tailrace.audit_entries where actor ->> 'name' = $1 order by id`, [name])
  ).map(({ action }) => action);
const logged = () => warn.mock.calls.join('\n');

test('a person gets their highest role for 8 hours, and lands on the wanted page of this site', async () => {
  const next = '/database/replication/abc?tab=tables&search=a%26b#content';
  const ada = await signIn('ada', { name: 'Ada', email: 'ada@example.com', groups: ['staff', 'on-call'] }, next);
  expect(ada.location).toBe(next);
  expect(ada.setCookies).toEqual([
    expect.stringMatching(/^tailrace_session.*Max-Age=28800; Secure; HttpOnly; SameSite=lax/),
    expect.stringMatching(/^tailrace_sso_.*Max-Age=0/),
  ]);
  expect(await whoIs(ada)).toEqual({ name: 'Ada', role: 'operator' });
  expect(await listed('ada')).toMatchObject({ email: 'ada@example.com', role: 'operator', sessionCount: 1 });
  for (const elsewhere of ['//example.com', '/\\example.com', 'https://example.com', '/.//example.com'])
    expect((await comeBack(await leave('ada', elsewhere))).location).toBe('/database/replication');

  await database.query(`update tailrace.sessions set expires_at = expires_at - interval '8 hours'`);
  expect(await whoIs(ada)).toBe(401);
});

test('a role may come from a path in the ID token, which is enough while userinfo is down', async () => {
  configure({ TAILRACE_OIDC_ROLES_CLAIM: 'realm_access.roles' });
  provider.idTokenClaims = { realm_access: { roles: 'dba' } };
  provider.fails = /^\/me/;
  const nested = await signIn('nested', {});
  expect(await whoIs(nested)).toEqual({ name: 'nested', role: 'admin' });

  // Without the claim, that outage is not taken for a removed role.
  provider.idTokenClaims = undefined;
  expect(await signIn('nested', {})).toMatchObject(refused('sso_failed'));
  expect(await whoIs(nested)).toMatchObject({ role: 'admin' });
});

test('a wrong state, or an answer meant for another browser, signs nobody in', async () => {
  provider.accounts.bob = { groups: ['staff'] };
  const [mine, theirs] = [await leave('bob'), await leave('bob')];
  expect(await comeBack({ ...theirs, cookie: mine.cookie })).toMatchObject(refused('sso_expired'));
  const wrongState = new URL(mine.back);
  wrongState.searchParams.set('state', 'wrong');
  expect(await comeBack({ ...mine, back: wrongState })).toMatchObject(refused('sso_expired'));

  // Their code does not fit my verifier and nonce.
  const mixed = new URL(mine.back);
  mixed.searchParams.set('code', theirs.back.searchParams.get('code'));
  expect(await comeBack({ ...mine, back: mixed })).toMatchObject(refused('sso_failed'));
  expect(await listed('bob')).toBeUndefined();

  // Two tabs of one browser do not get in each other's way.
  expect(await whoIs(await comeBack({ ...mine, cookie: `${theirs.cookie}; ${mine.cookie}` }))).toMatchObject({
    name: 'bob',
  });
});

test('a code works once', async () => {
  provider.accounts.cy = { groups: ['staff'] };
  const attempt = await leave('cy');
  expect((await comeBack(attempt)).location).toBe('/logs/replication');
  expect(await comeBack(attempt)).toMatchObject(refused('sso_failed'));
  expect(logged()).toContain('invalid_grant');
  expect(logged()).not.toContain(attempt.back.searchParams.get('code'));
  expect(await actionsOf('cy')).toEqual(['session.sign_in']);
});

test.each([
  ['another audience', { aud: 'another-client' }, '"aud"'],
  ['another issuer', { iss: 'https://id.test' }, '"iss"'],
  ['another nonce', { nonce: 'another' }, '"nonce"'],
  ['an expiry in the past', { exp: 1 }, '"exp"'],
  ['a wrong signature', {}, 'signature'],
])('an ID token with %s is refused', async (_, claims, cause) => {
  provider.idTokenClaims = claims;
  if (cause === 'signature') provider.signingKey = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey;
  expect(await signIn('dee', { groups: ['dba'] })).toMatchObject(refused('sso_failed'));
  expect(logged()).toContain(cause);
});

test('nobody gets in without a mapped role, and a changed or removed one ends earlier sessions', async () => {
  expect(await signIn('eve', { name: 'Eve', groups: ['admin', 'DBA'] })).toMatchObject(refused('no_role'));
  expect(await comeBack(await leave('unknown'))).toMatchObject(refused('sso_denied'));
  expect(await listed('eve')).toBeUndefined();

  const asAdmin = await signIn('eve', { name: 'Eve', groups: ['dba'] });
  const asViewer = await signIn('eve', { name: 'Eve', groups: ['staff'] });
  expect([await whoIs(asAdmin), await whoIs(asViewer)]).toEqual([401, { name: 'Eve', role: 'viewer' }]);
  expect(await signIn('eve', { name: 'Eve' })).toMatchObject(refused('no_claim'));
  expect([await whoIs(asViewer), await listed('eve')]).toMatchObject([401, { role: null, sessionCount: 0 }]);
  expect(await actionsOf('Eve')).toEqual(['session.refuse', 'session.sign_in', 'session.sign_in', 'session.refuse']);
});

test('a person is their subject and not their name, and is signed out alone', async () => {
  const first = await signIn('fay', { name: 'Fay', groups: ['dba'] });
  const second = await signIn('fay', { name: 'Tailrace', groups: ['dba'] });
  const namesake = await signIn('gus', { name: 'Tailrace', groups: ['staff'] });
  const [fay, gus] = [await listed('fay'), await listed('gus')];
  expect([fay.sessionCount, gus.sessionCount]).toEqual([2, 1]);

  const signOut = (headers) => call(personSessions.DELETE, { method: 'DELETE', headers, params: { id: fay.id } });
  expect([(await signOut({ cookie: namesake.cookie })).status, (await signOut(ADMIN)).status]).toEqual([403, 204]);
  expect([await whoIs(first), await whoIs(second), await whoIs(namesake)]).toMatchObject([
    401,
    401,
    { role: 'viewer' },
  ]);
  await call(session.DELETE, { method: 'DELETE', headers: { cookie: namesake.cookie } });
  expect(
    await database.query(`select action, actor, subject from tailrace.audit_entries order by id desc limit 2`),
  ).toMatchObject([
    { action: 'session.sign_out', actor: { kind: 'person', id: gus.id } },
    { action: 'person.sign_out', actor: { kind: 'token' }, subject: { id: fay.id } },
  ]);
});

test('starting with other role settings, or with none, signs people out', async () => {
  for (const changed of [parseEnvironment({ ...provider.variables, TAILRACE_OIDC_ADMINS: 'root' }).sso, undefined]) {
    const hal = await signIn('hal', { groups: ['dba'] });
    await signOutIfRulesChanged(appStore(), getConfig().sso);
    expect(await whoIs(hal)).toMatchObject({ role: 'admin' });
    await signOutIfRulesChanged(appStore(), changed);
    expect(await whoIs(hal)).toBe(401);
  }
});

test('a wrong secret or issuer, or a silent provider, is explained, and tokens go on working', async () => {
  configure({ TAILRACE_OIDC_CLIENT_SECRET: 'hunter2' });
  expect(await signIn('ida', { groups: ['dba'] })).toMatchObject(refused('sso_failed'));
  configure({ TAILRACE_OIDC_ISSUER: `${provider.variables.TAILRACE_OIDC_ISSUER}/realms/absent` });
  expect(await call(begin.GET)).toMatchObject(refused('sso_unavailable'));
  configure();
  provider.hangs = /./;
  expect(await call(begin.GET)).toMatchObject(refused('sso_unavailable'));
  expect(logged()).toMatch(/invalid_client[^]*HTTP 404[^]*timed out/);
  expect(logged()).not.toContain('hunter2');
  expect(await whoIs(await call(link.GET, { search: '?token=the first token' }))).toMatchObject({ role: 'admin' });
});

test('a token that expires takes its sessions with it', async () => {
  const create = (expiresInHours) =>
    call(tokens.POST, { method: 'POST', headers: ADMIN, body: { name: 'Temp', role: 'viewer', expiresInHours } });
  expect((await create(0)).body.error.field).toBe('expiresInHours');
  const { id, token, expiresAt } = (await create(24)).body;
  expect((await call(tokens.GET, { headers: ADMIN })).body).toMatchObject([{ expiresAt: null }, { id, expiresAt }]);
  const browser = await call(link.GET, { search: `?token=${token}` });
  const pass = (hours) => database.query(`update tailrace.tokens set expires_at = expires_at - interval '${hours} h'`);
  await pass(23);
  expect(await whoIs(browser)).toMatchObject({ name: 'Temp' });

  await pass(1);
  expect(await whoIs(browser)).toBe(401);
  const asScript = await call(session.GET, { headers: { authorization: `Bearer ${token}` } });
  expect(asScript).toMatchObject({ status: 401, body: { error: { code: 'token_expired' } } });
  expect(await call(link.GET, { search: `?token=${token}` })).toMatchObject(refused('expired'));
});
