import { expect, test } from 'vitest';
import { resolveFields } from './channel-kinds';
import { updateChannelSchema } from './channels';

const MAIL = { host: 'mail.test', from: 'a@example.test', to: ['b@example.test'] };
const STORED = { ...MAIL, security: 'starttls', port: null, user: 'mailer', password: 'stored' } as const;

test('takes fields as people paste them', () => {
  const pasted = {
    host: ' "Mail.Test"\n',
    from: 'Tailrace <a@example.test>',
    to: '"Doe, Jo" <b@example.test>; mailto:c@example.test\r\nroot@localhost b@example.test,',
    severities: [' Critical'],
  };
  expect(updateChannelSchema.parse(pasted)).toEqual({
    ...MAIL,
    to: ['b@example.test', 'c@example.test', 'root@localhost'],
    severities: ['critical'],
  });
});

test.each([
  [{ to: 'a@example.test\r\nBcc: b@example.test' }, '"Bcc:" is not an e-mail address.'],
  [{ to: [] }, 'Enter at least one e-mail address.'],
  [{ from: 'a@example.test, b@example.test' }, 'Enter one e-mail address.'],
  [{ host: 'smtp://mail.test:587' }, 'Enter the host alone'],
  [{ routingKey: 'u+a-key-of-the-REST-API' }, '32 letters and digits'],
  [{ endpoint: 'https://user:secret@pager.test/v2/enqueue' }, 'holds no credentials'],
  [{ severities: [] }, 'Choose at least one severity.'],
])('refuses %j', (request, message) => {
  expect(updateChannelSchema.safeParse(request).error?.issues[0].message).toContain(message);
});

test('e-mail is encrypted by default, and keeps its password for the same server and user only', () => {
  expect(resolveFields('email', MAIL)).toEqual({ fields: { ...STORED, user: '', password: '' } });
  expect(resolveFields('email', { ...MAIL, security: 'tls' }, STORED)).toMatchObject({
    fields: { password: 'stored' },
  });
  expect(resolveFields('email', { user: '' }, STORED)).toMatchObject({ fields: { password: '' } });
  for (const moved of [{ host: 'other.test' }, { port: 2525 }, { user: 'other' }])
    expect(resolveFields('email', moved, STORED)).toMatchObject({ problem: { field: 'password' } });
  expect(resolveFields('email', { security: 'none' }, STORED)).toMatchObject({ problem: { field: 'security' } });
});

test("a channel needs its own kind's fields, and takes no other's", () => {
  expect(resolveFields('pagerduty', {}, { url: 'https://hook.test' })).toMatchObject({
    problem: { field: 'routingKey' },
  });
  expect(resolveFields('slack', { url: 'https://hook.test', ...MAIL })).toMatchObject({ problem: { field: 'host' } });
});
