import { once } from 'node:events';
import net from 'node:net';
import { createTransport } from 'nodemailer';
import { allowedAddresses, connectingTo, resolveHost } from '@/lib/host/outbound/address-guard';
import { explainFailure } from '@/lib/host/outbound/call-url';
import type { Alert } from '@/lib/model/alerts/api';
import { SMTP_PORTS, type FieldsOf } from '@/lib/model/alerts/channel-kinds';
import { headline, subjectLines, verdict } from '@/lib/model/alerts/wording';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { Attempt } from './send-alert';

/** Longer than for HTTP, because SMTP takes many round trips, and some servers delay their greeting on purpose. */
const TIMEOUT_MS = 20_000;

interface SmtpError extends Error {
  code?: string;
  command?: string;
  responseCode?: number;
}

function plainText(alert: Alert): string {
  const { title, message, nextStep, url, incidentUrl, tables = [] } = alert;
  const links = [
    `Open in Tailrace: ${url}`,
    ...(incidentUrl ? [`Incident: ${incidentUrl}`] : []),
    ...tables.map((table) => `${tableLabel(table)}: ${table.url}`),
  ];
  const paragraphs = [title, message, nextStep && `Next step: ${nextStep}`, subjectLines(alert).join('\n')];
  return [...paragraphs, links.join('\n')].filter(Boolean).join('\n\n');
}

/** In our own words, because viewers read it, and a server's reply may repeat the credentials. */
function explain(error: SmtpError): string {
  const { code, command, responseCode, message } = error;
  const refused = (what: string): string =>
    `The server refused ${what}${responseCode ? ` (SMTP ${responseCode})` : ''}.`;
  if (command === 'STARTTLS' && responseCode) return 'The server does not offer STARTTLS, so nothing was sent.';
  if (code === 'EAUTH') return refused('the user or the password');
  if (responseCode === 530) return 'The server wants a sign-in or encryption first (SMTP 530).';
  if (code === 'EENVELOPE') return refused(command === 'MAIL FROM' ? 'the sender' : 'the recipients');
  if (responseCode) return refused(code === 'EMESSAGE' ? 'the message' : 'the connection');
  // Nodemailer replaces the code of a socket's error with its own, which leaves only the message to go by.
  if (/certificate/i.test(message)) return explainFailure({ code: 'CERT' });
  if (code === 'ETLS' || /SSL|TLS/.test(message)) return 'The TLS handshake failed. Check the port and the encryption.';
  if (code === 'EPROTOCOL') return 'The answer was not SMTP.';
  return explainFailure(code === 'ECONNECTION' || code === 'ESOCKET' ? { code: 'ECONNRESET' } : error);
}

/** Never rejects. */
export async function sendEmail(
  { host, port: givenPort, security, user, password, from, to }: FieldsOf<'email'>,
  alert: Alert,
  network = { resolve: resolveHost, connect: (options: net.TcpNetConnectOpts) => net.connect(options) },
): Promise<Attempt> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const port = givenPort ?? SMTP_PORTS[security];
  let socket: net.Socket | undefined;
  try {
    // Nodemailer would look the host up again, so it is given a socket to an address that has been checked.
    const addresses = await allowedAddresses(host, signal, network.resolve);
    const connection = (socket = network.connect({ host, port, signal, ...connectingTo(addresses) }));
    // An error is reported by the wait below or by Nodemailer. One that came between the two would end the process.
    connection.on('error', () => undefined);
    await once(connection, 'connect');
    const { rejected } = await createTransport({
      host,
      port,
      getSocket: (_options, found) => found(null, { connection }),
      // Port 465 never offers STARTTLS: its servers wait for a handshake.
      secure: security === 'tls' || (security === 'starttls' && port === SMTP_PORTS.tls),
      requireTLS: security === 'starttls',
      ignoreTLS: security === 'none',
      ...(user && security !== 'none' && { auth: { user, pass: password } }),
    }).sendMail({
      signal,
      from: { name: 'Tailrace', address: from },
      to: to.map((address) => ({ name: '', address })),
      // Mail programs decode `=?…?=` in a header, so a name that looks like that would not stay as it was typed.
      subject: `[Tailrace] ${verdict(alert).word}: ${headline(alert)}`.replaceAll('=?', '= ?'),
      text: plainText(alert),
      messageId: `<${alert.id}@${from.split('@').at(-1) ?? host}>`,
      date: new Date(alert.at),
      headers: { 'Auto-Submitted': 'auto-generated' },
    });
    if (rejected.length === 0) return { error: null };
    return { error: `The server refused ${rejected.join(', ')}. The others were sent the message.`, isPartial: true };
  } catch (thrown) {
    if (signal.aborted)
      return { error: `No answer came within ${TIMEOUT_MS / 1000} s. Check the port and the encryption.` };
    const error = thrown as SmtpError;
    return { error: explain(error), isRejected: error.code === 'EMESSAGE' && (error.responseCode ?? 0) >= 500 };
  } finally {
    socket?.destroy();
  }
}
