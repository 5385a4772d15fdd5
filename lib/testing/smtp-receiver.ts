import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';

export const SMTP_LOGIN = { user: 'mailer', password: 'p@ss word/of #the mailer' };

/**
 * An SMTP server on loopback, which refuses the addresses of `nobody`. It would take a password in clear, so that a test
 * sees one that is sent. Given the folder of `issueCertificates`, it offers STARTTLS, or with `secure` speaks only TLS.
 */
export async function startSmtpReceiver(certificateDir?: string, secure = false) {
  const read = (name: string) => readFileSync(join(certificateDir, name));
  const logins: { user: string; isEncrypted: boolean }[] = [];
  const mails: { to: string[]; isEncrypted: boolean; head: string; body: string }[] = [];
  const server = new SMTPServer({
    ...(certificateDir ? { key: read('server.key'), cert: read('server.crt') } : { disabledCommands: ['STARTTLS'] }),
    secure,
    authOptional: true,
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth({ username, password }, session, done) {
      logins.push({ user: username, isEncrypted: session.secure });
      done(password === SMTP_LOGIN.password ? null : new Error(`${password} is wrong`), { user: username });
    },
    onRcptTo: ({ address }, _session, done) => done(address.startsWith('nobody@') ? new Error('Unknown') : null),
    async onData(stream, { envelope, secure: isEncrypted }, done) {
      const [head, ...paragraphs] = (await text(stream)).split('\r\n\r\n');
      mails.push({
        to: envelope.rcptTo.map(({ address }) => address),
        isEncrypted,
        head: head.replace(/\r\n(?=[ \t])/g, ''),
        body: paragraphs.join('\r\n\r\n').replaceAll('=\r\n', ''),
      });
      done();
    },
  });
  // A client that does not trust the certificate hangs up, which the server reports as an error of its own.
  server.on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { port: (server.server.address() as AddressInfo).port, logins, mails, close: () => void server.close() };
}
