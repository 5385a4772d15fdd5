import { expect, onTestFinished, test, vi } from 'vitest';
import { SMTP_LOGIN, startSmtpReceiver } from '@/lib/testing/smtp-receiver';
import { issueCertificates } from '@/lib/testing/tls-server';
import { sendEmail } from './send-email';

const ALERT = {
  id: 'the-id',
  key: 'key',
  code: 'table_failed',
  severity: 'warning',
  state: 'firing',
  change: 'fired',
  title: '1 table failed',
  message: '<b>orders</b>\r\n.\r\nRCPT TO:<spy@example.test>',
  nextStep: 'Restart it.',
  pipelineId: 'p',
  pipeline: 'Shop\r\nBcc: spy@example.test =?utf-8?B?eA==?=',
  source: 'Shop',
  slot: null,
  url: 'https://tailrace.test/p',
  at: '2026-01-15T03:12:45.120Z',
} as const;

async function open(...options: Parameters<typeof startSmtpReceiver>) {
  const server = await startSmtpReceiver(...options);
  onTestFinished(server.close);
  const plain = { host: 'localhost', port: server.port, security: 'none', user: '', password: '' } as const;
  const send = (fields = {}, network = undefined) =>
    sendEmail({ ...plain, from: 'tailrace@example.test', to: ['ops@example.test'], ...fields }, ALERT, network);
  return { ...server, send };
}

test('names and messages stay text, in the headers and in the body', async () => {
  const { send, mails } = await open();
  expect(await send()).toEqual({ error: null });
  expect(mails).toMatchObject([{ to: ['ops@example.test'] }]);
  expect(mails[0].head.split('\r\n')).toEqual(
    expect.arrayContaining([
      'From: Tailrace <tailrace@example.test>',
      'Subject: [Tailrace] Warning: 1 table failed (Shop Bcc: spy@example.test = ?utf-8?B?eA== ?=)',
      'Message-ID: <the-id@example.test>',
      'Content-Type: text/plain; charset=utf-8',
    ]),
  );
  expect(mails[0].head).not.toMatch(/^Bcc/m);
  for (const part of [ALERT.message, 'Next step: Restart it.', ALERT.url]) expect(mails[0].body).toContain(part);
});

test('sends neither password nor message without TLS to a trusted server', async () => {
  const { dir } = issueCertificates();
  const [plain, starttls, tls] = [await open(), await open(dir), await open(dir, true)];
  const errorOf = async (server, security) => (await server.send({ ...SMTP_LOGIN, security })).error;
  expect(await errorOf(plain, 'starttls')).toBe('The server does not offer STARTTLS, so nothing was sent.');
  expect(await errorOf(plain, 'tls')).toMatch(/^The TLS handshake failed/);
  expect(await errorOf(starttls, 'starttls')).toMatch(/certificate is not trusted/);
  expect(await errorOf(tls, 'tls')).toMatch(/certificate is not trusted/);
  expect([plain, starttls, tls].flatMap(({ logins, mails }) => [...logins, ...mails])).toEqual([]);
});

test('says which part was refused, and that the other recipients have the message', async () => {
  const { send, mails, close } = await open();
  expect(await send({ to: ['nobody@example.test'] })).toMatchObject({
    error: 'The server refused the recipients (SMTP 550).',
  });
  expect(await send({ to: ['nobody@example.test', 'ops@example.test'] })).toEqual({
    error: 'The server refused nobody@example.test. The others were sent the message.',
    isPartial: true,
  });
  expect(mails).toHaveLength(1);
  close();
  expect((await send()).error).toBe('The connection was refused.');
});

test('the address guard covers the SMTP host, with no network', async () => {
  const { send } = await open();
  const network = { resolve: async () => [{ address: '169.254.7.7', family: 4 }], connect: vi.fn() };
  expect((await send({ host: 'mail.test' }, network)).error).toMatch(/link-local/);
  expect(network.connect).not.toHaveBeenCalled();
});
