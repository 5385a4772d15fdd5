import { join } from 'node:path';
import { NextRequest } from 'next/server';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '@/e2e/support/route-roles';
import { admitPerson } from '@/lib/control/access/manage-people';
import { appStore } from '@/lib/control/app-store';
import { changeAtSource } from '@/lib/control/audit/change-at-source';
import { listAudit } from '@/lib/control/audit/read-audit';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { provideConfig } from '@/lib/host/config';
import { ensureFirstToken } from '@/lib/store/access/tokens';
import { pruneAuditEntries } from '@/lib/store/audit/entries';
import { openStore } from '@/lib/store/store';
import { asTester } from '@/lib/testing/actors';
import { playProcess } from '@/lib/testing/played-process';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase, newSourceDatabase } from '@/lib/testing/shared-servers';
import { TEST_PASSWORD } from '@/lib/testing/test-database';
import { newShop, ORDERS, STORE_OPTIONS, USERS } from '@/lib/testing/test-installation';
import { RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { readRoute, route } from './handler';

const ORIGIN = 'http://127.0.0.1:3000';
const FIRST_TOKEN = 'the-first-token-of-the-test';
const AS_ADMIN = { authorization: `Bearer ${FIRST_TOKEN}` };

/** Listed apart from the routes, so that calling a change a question takes two edits. */
const QUESTIONS = [
  'POST config/plan',
  'POST connection-tests',
  'POST destination-tests',
  'POST pipelines/{id}/tables/repair-estimate',
  'POST pipelines/{id}/tables/restart-estimate',
  'POST preflight',
  'POST rule-previews',
  'POST sources/{id}/publication-previews',
];

let database;

beforeAll(async () => {
  database = await newDestinationDatabase();
  const options = { ...STORE_OPTIONS, databaseUrl: database.url, dataDir: scratchDir() };
  await (await openStore(options)).close();
  provideConfig({ ...options, publicUrl: ORIGIN });
  await ensureFirstToken(appStore(), FIRST_TOKEN);
});

afterAll(async () => {
  closeLiveReadings(appStore());
  await appStore().close();
});

async function handlerOf(name) {
  const [method, path] = name.split(' ');
  const folder = path.replace(/\{(\w+)\}/g, '[$1]');
  return (await import(join(import.meta.dirname, path.startsWith('/') ? '..' : 'v1', folder, 'route.ts')))[method];
}

async function call(name, { body, search = '', headers = AS_ADMIN, handler, ...params } = {}) {
  const request = new NextRequest(`${ORIGIN}/?${search}`, {
    method: name.split(' ')[0],
    body: JSON.stringify(body),
    headers: { host: '127.0.0.1:3000', ...headers },
  });
  const response = await (handler ?? (await handlerOf(name)))(request, { params: Promise.resolve(params) });
  const text = await response.text();
  const cookie = response.headers.get('set-cookie')?.split(';')[0];
  return { status: response.status, text, cookie, json: text.startsWith('{') ? JSON.parse(text) : undefined };
}

async function entriesOf(work) {
  const last = await database.value('select coalesce(max(id), 0)::int from tailrace.audit_entries');
  const answer = await work();
  return { ...answer, entries: (await listAudit(appStore())).entries.filter(({ id }) => id > last) };
}

async function withoutLog(work) {
  await database.run('alter table tailrace.audit_entries add constraint shut check (false) not valid');
  try {
    return await work();
  } finally {
    await database.run('alter table tailrace.audit_entries drop constraint shut');
  }
}

/** Every row in the store, but for when a token was last used. */
function contents() {
  return database.value(`
    select json_object_agg(relname, query_to_xml(
      format('select to_jsonb(t) - ''last_used_at'' as row from %s t order by 1', oid::regclass), false, true, ''))
    from pg_class where relnamespace = 'tailrace'::regnamespace and relkind = 'r'`);
}

test('every route that writes leaves one entry, and changes nothing where it cannot', async () => {
  // This one needs a provider, so app/login/sso/sso.pg.test.ts calls it and checks its entries.
  const called = new Set(['GET /login/sso/callback']);
  async function change(name, input?, expected = {}) {
    called.add(name);
    const before = await contents();
    expect((await withoutLog(() => call(name, input))).status, `${name} without the log`).toBe(500);
    expect(await contents(), `${name} without the log`).toEqual(before);

    const { status, text, entries, json, cookie } = await entriesOf(() => call(name, input));
    expect(status, `${name}: ${text}`).toBeLessThan(400);
    const { audit: action, summary } = (await handlerOf(name)).operation;
    const actor = { kind: 'token', id: expect.any(String), name: 'admin' };
    expect(entries, name).toMatchObject([{ action, actor, isConfirmed: true, ...expected }]);
    expect(entries[0], `${name} describes its change`).not.toMatchObject({ message: `${summary}.`, changes: [] });
    return { ...json, cookie };
  }
  async function noChange(name, input, status) {
    expect(await entriesOf(() => call(name, input)), name).toMatchObject({ status, entries: [] });
  }
  const changes = (...list) => ({ changes: list.map(([field, before, after]) => ({ field, before, after })) });

  const { from, to } = await newShop();
  const source = await change('POST sources', { body: { name: 'Shop', connectionString: from.url } });
  const at = { id: source.id };
  await change('PATCH sources/{id}', { ...at, body: { name: 'Store' } }, changes(['name', 'Shop', 'Store']));
  await noChange('PATCH sources/{id}', { ...at, body: { name: 'Store', connectionString: from.url } }, 200);
  await change('POST sources/{id}/publications', { ...at, body: { name: 'q', tables: [ORDERS] } });
  const publish = (...tables) => ({ ...at, name: 'q', body: { tables } });
  await change(
    'PATCH sources/{id}/publications/{name}',
    publish(ORDERS, USERS),
    changes(['changedTables', null, ['public.users']]),
  );
  await noChange('PATCH sources/{id}/publications/{name}', publish(ORDERS, USERS), 200);
  await noChange('PATCH sources/{id}/publications/{name}', publish({ schema: 'public', name: 'absent' }), 422);
  const slot = { ...at, name: `other_${source.id}` };
  await from.query('select pg_create_physical_replication_slot($1)', [slot.name]);
  await change('DELETE sources/{id}/slots/{name}', slot, { subject: { name: slot.name } });
  await noChange('DELETE sources/{id}/slots/{name}', slot, 404);
  await database.query(
    `insert into tailrace.replicas (source_id, id, name, pid, last_seen_at) values ($1, 'gone', 'gone', 1, now())`,
    [source.id],
  );
  await change('DELETE sources/{id}/replicas/{replicaId}', { ...at, replicaId: 'gone' });

  const destination = { type: 'postgres', connectionString: to.url };
  const request = { name: 'Orders', sourceId: source.id, publication: 'p', destination };
  const { id } = await change('POST pipelines', { body: request });
  await noChange('POST pipelines', { body: request }, 409);
  await change(
    'PATCH pipelines/{id}',
    { id, body: { settings: { batchWaitMs: 4321 } } },
    changes(['settings.batchWaitMs', expect.any(Number), 4321]),
  );
  await change('POST pipelines/{id}/start', { id }, { subject: { id, name: 'Orders' } });
  await noChange('POST pipelines/{id}/start', { id }, 202);
  await (await playProcess(appStore(), id)).send({});
  await database.run(`update tailrace.pipelines set purpose = 'move'`);
  await change('POST pipelines/{id}/cutover', { id, body: {} }, changes(['freezeSource', null, false]));
  await noChange('POST pipelines/{id}/cutover', { id, body: {} }, 202);
  await change('POST pipelines/{id}/cutover/cancel', { id });
  await database.run(`update tailrace.cutovers set needs_thaw = true, thaw_error = '{}'`);
  await change('POST pipelines/{id}/cutover/acknowledge', { id });
  await database.run(`update tailrace.pipelines set purpose = 'report'`);
  const run = await change('POST pipelines/{id}/verifications', { id });
  await change('POST pipelines/{id}/verifications/{verificationId}/cancel', { id, verificationId: run.id });
  await change('PUT pipelines/{id}/verification-schedule', { id, body: { everyHours: 24 } });
  await change('POST pipelines/{id}/tables/pause', { id, body: { tables: [ORDERS] } });
  await change('POST pipelines/{id}/tables/resume', { id, body: { tables: [ORDERS] } });
  await change('POST pipelines/{id}/tables/repair', { id, body: { scope: 'tables', tables: [USERS] } });
  await change('POST pipelines/{id}/tables/restart', { id, body: { scope: 'all' } });
  await change('POST pipelines/{id}/restart', { id });
  await change(
    'PATCH pipelines/{id}/tables/rule',
    { id, body: { ...USERS, masks: { name: ' Hash' } } },
    changes(['rules.tables.public.users.masks', null, ['name: hash']]),
  );
  await from.query('alter table users add nickname text');
  await change('POST pipelines/{id}/tables/accept-columns', { id, body: { ...USERS, columns: ['nickname'] } });
  await change('POST pipelines/{id}/stop', { id });
  await database.run('update tailrace.pipeline_status set checked_in_at = now()');
  await change('POST pipelines/{id}/recreate-slot', { id });
  const share = await change('POST pipelines/{id}/shares', { id, body: {} });
  await database.run('update tailrace.shares set needs_confirmation = true');
  await change('POST pipelines/{id}/shares/{shareId}/confirm', { id, shareId: share.id });
  await change('DELETE pipelines/{id}/shares/{shareId}', { id, shareId: share.id });
  await call('PATCH pipelines/{id}', { id, body: { destination: { type: 'duckdb', database: 'shop' } } });
  await change('POST pipelines/{id}/cascade', { id });

  const receiver = await startReceiver();
  onTestFinished(receiver.close);
  const channel = await change('POST alert-channels', { body: { name: 'Pager', type: 'webhook', url: receiver.url } });
  await change('POST alert-channels/{id}/test', { id: channel.id });
  await change(
    'PATCH alert-channels/{id}',
    { id: channel.id, body: { url: `${receiver.url}-2` } },
    changes(['url', '(hidden)', '(hidden)']),
  );
  await change('DELETE alert-channels/{id}', { id: channel.id });
  await change('PUT alerts/heartbeat', { body: { url: receiver.url } }, changes(['url', null, '(hidden)']));
  await change('DELETE alerts/heartbeat');
  await change('PUT alerts/mute', { body: { minutes: 5 } });
  await change('DELETE alerts/mute');
  await noChange('DELETE alerts/mute', {}, 204);
  const silence = await change('POST alerts/silences', { body: { pipelineId: id, minutes: 5, reason: 'Moving' } });
  await change('DELETE alerts/silences/{id}', { id: silence.id });
  const [[threshold, value]] = Object.entries((await call('GET thresholds')).json);
  await change('PATCH thresholds', { body: { [threshold]: value + 1 } }, changes([threshold, value, value + 1]));

  await change('POST sample');
  await database.run(`update tailrace.sample set wanted_troubles = '{write_burst}'`);
  await change('PUT sample/troubles/{trouble}', { trouble: 'write_burst', body: { wanted: false } });
  await change('DELETE sample');

  const token = await change('POST tokens', { body: { name: 'Reader', role: 'viewer' } });
  await noChange('PUT alerts/mute', { body: { minutes: 5 }, headers: { authorization: `Bearer ${token.token}` } }, 403);
  await database.run('update tailrace.tokens set needs_confirmation = not is_first');
  await change('POST tokens/{id}/confirm', { id: token.id });
  await change('DELETE tokens/{id}', { id: token.id });
  const sso = {
    issuer: 'https://id.test',
    sessionMinutes: 5,
    roles: { values: { viewer: ['staff'], operator: [], admin: [] } },
  };
  await admitPerson(appStore(), sso, { issuer: sso.issuer, subject: 'ada', name: 'Ada', email: null, held: ['staff'] });
  await change('DELETE people/{id}/sessions', { id: await database.value('select id from tailrace.people') });
  await change('GET /login', { search: `token=${FIRST_TOKEN}`, headers: {} });
  await noChange('POST session', { body: { token: token.token }, headers: {} }, 401);
  const { cookie } = await change('POST session', { body: { token: FIRST_TOKEN }, headers: {} });
  await change('DELETE session', { headers: { cookie } });
  await noChange('DELETE session', { headers: { cookie } }, 204);

  // With no runner here, the deletion would wait for a first attempt at cleaning up.
  await database.run(
    `alter table tailrace.leftover_slots alter last_error set default 'Tried.'`,
    `alter table tailrace.leftover_claims alter last_error set default 'Tried.'`,
    `update tailrace.leftover_claims set last_error = 'Tried.'`,
  );
  await change('DELETE pipelines/{id}', { id }, { subject: { id, name: 'Orders' } });
  await change('DELETE leftovers/{id}', { id }, { subject: { id, name: 'Orders' } });
  await change('DELETE sources/{id}', at);

  // A new route fails here until it is called above, or listed as a question.
  const routes = Object.values(ROUTES).flat();
  for (const name of routes.filter((one) => !called.has(one))) {
    expect((await handlerOf(name)).operation.audit, `${name} is called by this test`).toBe('changes nothing');
  }
  expect(routes.filter((name) => !called.has(name) && !name.startsWith('GET ')).sort()).toEqual(QUESTIONS);

  const stored = (await contents()).audit_entries;
  const [session, link] = [cookie.split('=')[1], share.url.split('/').at(-1)];
  for (const secret of [TEST_PASSWORD, RECEIVER_SECRET, FIRST_TOKEN, token.token, channel.signingSecret, session, link])
    expect(stored).not.toContain(secret);

  const actions = async (search) => (await call('GET audit', { search })).json.entries.map(({ action }) => action);
  expect(await actions(`subject=${source.id}&kind=Publication`)).toEqual(['publication.update', 'publication.create']);
  expect(await actions('search=4321 ORDERS')).toEqual(['pipeline.delete', 'pipeline.update']);
  expect(await actions('action=alerts.mute&actor=Token&range=1h')).toEqual(['alerts.mute']);
  const shownId = (await listAudit(appStore())).entries[0].actor.id.slice(0, 8);
  expect(await actions(`action=alerts.mute&actor=${shownId}`)).toEqual(['alerts.mute']);
  expect(await actions('action=pipeline.delete&search=masks hash')).toEqual(['pipeline.delete']);
  expect(await actions('from=2020-01-01T00:00Z&to=2020-01-02T00:00Z')).toEqual([]);
});

test('a route whose use case says nothing still leaves an entry, and a reading route cannot write', async () => {
  const declared = { role: 'admin', summary: 'Do a thing' };
  const forgetful = route({ ...declared, audit: 'installation.thing' }, () => Promise.resolve());
  expect((await entriesOf(() => call('POST thing', { handler: forgetful }))).entries).toMatchObject([
    { action: 'installation.thing', actor: { name: 'admin' }, message: 'Do a thing.' },
  ]);
  const undeclared = readRoute(declared, () => Promise.resolve());
  expect((await call('POST thing', { handler: undeclared })).status).toBe(500);
});

test('a change at a source is on record before it is made, and stays unconfirmed if the answer is lost', async () => {
  const from = await newSourceDatabase();
  const { id } = (await call('POST sources', { body: { name: 'Other', connectionString: from.url } })).json;
  const store = appStore();
  async function attempt(sql) {
    const work = async (client) => {
      expect((await listAudit(store)).entries[0]).toMatchObject({ message: sql, isConfirmed: false });
      return client.query(sql);
    };
    const run = () => changeAtSource(store, id, { summary: sql }, work, () => true);
    const { entries } = await entriesOf(() => asTester(store, run).catch(() => undefined));
    return entries.map(({ isConfirmed }) => isConfirmed);
  }
  expect(await attempt('select 1')).toEqual([true]);
  expect(await attempt('select 1 / 0')).toEqual([]);
  expect(await attempt('select pg_terminate_backend(pg_backend_pid())')).toEqual([false]);
});

test("pages and the download miss nothing, and pruning takes only old entries and one actor's surplus sign-ins", async () => {
  const add = (count, actor, action, age) =>
    database.query(
      `insert into tailrace.audit_entries (at, actor, action, message, changes, is_confirmed)
       select now() - $4::interval, jsonb_build_object('kind', 'token', 'id', $2::text, 'name', '=1+1'), $3, 'Did it.', '[]', true
       from generate_series(1, $1)`,
      [count, actor, action, age],
    );
  await add(250, 'quiet', 'session.sign_in', '700 days');
  await add(1, 'quiet', 'alerts.mute', '740 days');
  await add(1, 'busy', 'alerts.mute', '1 day');
  await add(10_005, 'busy', 'session.sign_in', '1 hour');
  await pruneAuditEntries(appStore().db, Date.now());
  expect(
    await database.query(
      `select action, count(*)::int from tailrace.audit_entries where actor ->> 'id' = 'busy' group by 1 order by 1`,
    ),
  ).toEqual([
    { action: 'alerts.mute', count: 1 },
    { action: 'session.sign_in', count: 10_000 },
  ]);
  const lines = (await call('GET audit/download', { search: 'actor=quiet' })).text.trimEnd().split('\r\n');
  expect(lines).toHaveLength(251);
  expect(lines[1]).toContain(`"token","quiet","'=1+1","session.sign_in"`);
});
