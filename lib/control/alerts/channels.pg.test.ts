import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { encryptSecret } from '@/lib/host/secrets';
import { createChannelSchema } from '@/lib/model/alerts/channels';
import { generateSigningSecret } from '@/lib/model/api/outbound';
import { findingKey } from '@/lib/model/monitoring/finding-identity';
import { asTester } from '@/lib/testing/actors';
import { eventually } from '@/lib/testing/eventually';
import { scratchDir } from '@/lib/testing/scratch';
import { SMTP_LOGIN, startSmtpReceiver } from '@/lib/testing/smtp-receiver';
import { TailraceProcess } from '@/lib/testing/tailrace-process';
import { newShop, STORE_OPTIONS, TestInstallation } from '@/lib/testing/test-installation';
import { issueCertificates } from '@/lib/testing/tls-server';
import { RECEIVER_SECRET, startReceiver } from '@/lib/testing/webhook-receiver';
import { deletePipeline } from '../pipelines/delete-pipeline';
import { checkAlerts } from './check-alerts';
import { deliverNext } from './deliver-alerts';
import { createChannel, listChannels, testChannel, updateChannel } from './manage-channels';
import { listDeliveries } from './read-alerts';

const WARNING = {
  code: 'slot_at_risk',
  severity: 'warning',
  title: 'At risk',
  message: '80% is used.',
  nextStep: 'Start it.',
  pipelineId: null,
  sourceId: 'shop',
  slot: null,
};
const CRITICAL = { ...WARNING, severity: 'critical' };

async function open() {
  const [installation, receiver] = await Promise.all([TestInstallation.open(), startReceiver()]);
  const { store, database } = installation;
  onTestFinished(receiver.close);
  return {
    installation,
    store,
    database,
    receiver,
    add: (request) => asTester(store, () => createChannel(store, createChannelSchema.parse(request))),
    async check(times: number, ...findings) {
      const isResolved = (earlier) => !findings.some((one) => findingKey(one) === findingKey(earlier));
      for (let count = 0; count < times; count++)
        await checkAlerts(store, async () => ({ findings, isResolved, isSlotDropped: () => false }));
    },
    async deliver() {
      await database.query('update tailrace.alert_deliveries set next_attempt_at = now()');
      for (const { id } of await listChannels(store)) while (await deliverNext(store, id));
    },
    stored: async () =>
      JSON.stringify([
        await database.query('select * from tailrace.alert_channels'),
        await database.query('select * from tailrace.alert_deliveries'),
        await database.query('select * from tailrace.audit_entries'),
        await listChannels(store),
      ]),
  };
}

test('a channel hears what it has chosen, and always the end of what it has heard', async () => {
  const { installation, store, receiver, add, check } = await open();
  const { id: pipelineId, sourceId } = await installation.addPipeline(await newShop());
  const hook = (name, routing) => add({ name, type: 'webhook', url: receiver.url, ...routing });
  await hook('critical', { severities: ['critical'] });
  const warnings = await hook('warning', { severities: ['warning'] });
  const chosen = await hook('chosen', { pipelineIds: [pipelineId] });
  await expect(hook('typo', { pipelineIds: ['typo'] })).rejects.toMatchObject({ body: { field: 'pipelineIds' } });
  let seen = 0;
  const newsAfter = async (times, ...findings) => {
    await check(times, ...findings);
    const fresh = (await listDeliveries(store)).reverse().slice(seen);
    seen += fresh.length;
    return fresh.map(({ channelName, alert }) => `${channelName}: ${alert.change} ${alert.severity}`).sort();
  };

  expect(await newsAfter(3, WARNING)).toEqual(['warning: fired warning']);
  expect(await newsAfter(1, CRITICAL)).toEqual(['critical: fired critical']);
  expect(await newsAfter(1, WARNING)).toEqual([]);
  await updateChannel(store, warnings.id, { severities: ['info'] });
  await updateChannel(store, chosen.id, { pipelineIds: null });
  expect(await newsAfter(1, WARNING)).toEqual(['chosen: fired warning']);
  await updateChannel(store, chosen.id, { pipelineIds: [pipelineId] });
  expect(await newsAfter(6)).toEqual([
    'chosen: resolved warning',
    'critical: resolved critical',
    'warning: resolved warning',
  ]);

  const ofIts = { ...WARNING, sourceId };
  const findings = [ofIts, { ...ofIts, pipelineId }, { ...ofIts, pipelineId: 'another' }];
  expect(await newsAfter(3, ...findings)).toEqual(['chosen: fired warning', 'chosen: fired warning']);
  await deletePipeline(store, pipelineId);
  expect(await updateChannel(store, chosen.id, { name: 'left' })).toMatchObject({ pipelineIds: [], sourceIds: [] });
  expect(await newsAfter(6, findings[2])).toEqual(['left: resolved warning', 'left: resolved warning']);
});

test("webhooks are signed anew at each attempt, and an earlier release's go on as they were", async () => {
  const { store, database, receiver, add, check, deliver, stored } = await open();
  const { id, signingSecret } = await add({ name: 'Hook', type: 'webhook', url: receiver.url });
  const replaced = generateSigningSecret();
  receiver.status = 503;
  await check(3, WARNING);
  await deliver();
  receiver.status = 200;
  const saved = await asTester(store, () => updateChannel(store, id, { signingSecret: replaced }));
  expect(saved).not.toHaveProperty('signingSecret');
  await deliver();
  const [first, last] = [receiver.requests[0], receiver.requests.at(-1)];
  const alert = new Webhook(signingSecret).verify(first.body, first.headers);
  expect(new Webhook(replaced).verify(last.body, last.headers)).toEqual(alert);
  expect([first, last].map(({ headers }) => headers['webhook-id'])).toEqual([alert.id, alert.id]);
  for (const secret of [signingSecret, replaced, RECEIVER_SECRET]) expect(await stored()).not.toContain(secret);

  await expect(add({ name: 'hook', type: 'slack', url: receiver.url })).rejects.toMatchObject({ status: 409 });
  await database.query(
    `insert into tailrace.alert_channels (id, name, type, secret) values ('old', 'Hook', 'webhook', $1)`,
    [encryptSecret(receiver.url, store.secretKey)],
  );
  expect(await updateChannel(store, 'old', { name: 'Hook', type: 'webhook' })).toMatchObject({ isSigned: false });
  await check(1, WARNING);
  await deliver();
  expect(receiver.accepted).toMatchObject([{ change: 'fired' }, { change: 'fired' }]);
  expect(receiver.requests.at(-1).headers).not.toHaveProperty('webhook-signature');
});

test('a stand-in for PagerDuty gets one key from trigger to resolve, through a 429', async () => {
  const { store, receiver, add, check, deliver, stored } = await open();
  const routingKey = '0123456789abcdef'.repeat(2);
  const { id } = await add({ name: 'Pager', type: 'pagerduty', routingKey, endpoint: `${receiver.url}/v2/enqueue` });
  receiver.status = 429;
  await check(3, WARNING);
  await deliver();
  expect(await listChannels(store)).toMatchObject([{ waitingCount: 1, lastError: expect.stringContaining('429') }]);
  receiver.status = 200;
  await check(1, CRITICAL);
  await check(6);
  await deliver();
  await testChannel(store, id);
  const [alertKey, testKey] = [findingKey(WARNING), receiver.accepted.at(-1).dedup_key];
  expect(receiver.accepted.map((one) => [one.event_action, one.dedup_key, one.payload?.severity])).toEqual([
    ['trigger', alertKey, 'warning'],
    ['trigger', alertKey, 'critical'],
    ['resolve', alertKey, undefined],
    ['trigger', testKey, 'info'],
    ['resolve', testKey, undefined],
  ]);
  expect(receiver.accepted[0]).toMatchObject({
    routing_key: routingKey,
    payload: { summary: 'At risk', source: 'Tailrace' },
  });
  expect(await stored()).not.toContain(routingKey);
});

test('a runner that trusts the certificate signs in over TLS, and tells of a wrong password or host', async () => {
  const { store, database, add, check, stored } = await open();
  const { dir } = issueCertificates();
  const [starttls, tls] = [await startSmtpReceiver(dir), await startSmtpReceiver(dir, true)];
  onTestFinished(() => [starttls, tls].forEach(({ close }) => close()));
  const mail = { type: 'email', host: 'localhost', from: 'a@example.test', to: 'b@example.test', ...SMTP_LOGIN };
  const { id } = await add({ ...mail, name: 'Default', port: starttls.port });
  await updateChannel(store, id, { to: ['c@example.test', 'nobody@example.test'] });
  await add({ ...mail, name: 'TLS', port: tls.port, security: 'tls' });
  await add({ ...mail, name: 'Wrong password', port: tls.port, security: 'tls', password: 'mistyped' });
  await add({ ...mail, name: 'Wrong host', port: starttls.port, host: '127.0.0.1', user: 'stranger' });
  await check(3, CRITICAL);

  const runner = new TailraceProcess(['runner'], {
    TAILRACE_DATABASE_URL: database.url,
    TAILRACE_SECRET_KEY: STORE_OPTIONS.secretKey,
    TAILRACE_DATA_DIR: scratchDir(),
    NODE_EXTRA_CA_CERTS: `${dir}/authority.crt`,
  });
  onTestFinished(() => runner.kill());
  await runner.ready();
  await eventually(async () =>
    expect(await listChannels(store)).toMatchObject([
      { waitingCount: 0, lastError: expect.stringContaining('refused nobody@example.test') },
      { waitingCount: 0, lastError: null },
      { lastError: 'The server refused the user or the password (SMTP 535).' },
      { lastError: expect.stringContaining('is for another host') },
    ]),
  );
  expect(starttls.logins[0]).toEqual({ user: SMTP_LOGIN.user, isEncrypted: true });
  expect([starttls.mails[0], tls.mails[0]]).toMatchObject([
    { to: ['c@example.test'], isEncrypted: true },
    { to: ['b@example.test'], head: expect.stringContaining('Subject: [Tailrace] Critical: At risk') },
  ]);
  for (const secret of [SMTP_LOGIN.password, 'mistyped']) expect(await stored()).not.toContain(secret);
  expect(JSON.stringify(await listChannels(store, { role: 'viewer' }))).not.toContain(SMTP_LOGIN.user);
});
