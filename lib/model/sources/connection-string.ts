import { SSL_MODES, type ConnectionSettings } from './connection';
import { readPsqlCommand } from './psql-command';

export type ParsedConnection = { ok: true; connection: ConnectionSettings } | { ok: false; message: string };

interface Circumstances {
  /** A pasted certificate stands for the file that `sslrootcert` names. */
  hasCaCertificate?: boolean;
}

type Keywords = Map<string, string>;

const MAX_CONNECTION_STRING_LENGTH = 8192;
const EXAMPLE = 'postgres://user:password@host:5432/database';
const URL_SCHEME = /^(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?:\/\//i;
const WRAPPERS = [
  /^(?:\$\s+)?psql\s+(?:-d\s+|--dbname[= ])?(.*)$/is,
  /^(?:export\s+)?\w*(?:url|uri|dsn|string)\w*\s*[=:]\s*(.*)$/is,
  /^(?:export\s+)?\w+\s*=\s*(["']?postgres(?:ql)?:\/\/.*)$/is,
  /^["“”](.*)["“”];?$/s,
  /^['‘’](.*)['‘’];?$/s,
  /^`(.*)`;?$/s,
];
const PLACEHOLDER = /^(?:[[<{]{1,2}[\w -]{0,30}(?:password|pass|pwd)[\]>}]{1,2}|\$\{\w+\}|your[-_]password|[*•]{3,})$/i;
const DOTNET_KEYWORDS = new Map(
  Object.entries({ server: 'host', username: 'user', userid: 'user', rootcertificate: 'sslrootcert' }),
);
const ESCAPES: Record<string, string> = { '#': '%23', '/': '%2F', '?': '%3F' };

/** Its message never quotes the string, any part of which may be a piece of the password. */
class Malformed extends Error {}

/** Takes off what comes along when a string is copied from a shell, an env file or a chat. */
function unwrap(pasted: string): string {
  let text = pasted.trim();
  for (const wrapper of [...WRAPPERS, ...WRAPPERS]) text = (wrapper.exec(text)?.[1] ?? text).trim();
  return text;
}

/** A percent sign that starts no valid escape stands for itself. */
function decode(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

function refuseCutPassword(afterScheme: string): void {
  const cutAt = afterScheme.search(/[/?#]/);
  const lastAt = afterScheme.lastIndexOf('@');
  if (cutAt < 0 || lastAt < cutAt || !afterScheme.slice(0, lastAt).includes(':')) return;
  const atIsInParameter = /^[^/?#]*(?:\/[^?#@]*)?\?(?:[^#]*&)?(?:user|password|application_name|options)=[^&]*$/;
  if (atIsInParameter.test(afterScheme.slice(0, lastAt))) return;
  const character = afterScheme.charAt(cutAt);
  throw new Malformed(
    `The password seems to hold a "${character}", which ends that part of a URL. ` +
      `Write it as ${ESCAPES[character] ?? ''}, or enter the connection as separate fields.`,
  );
}

function readUrl(afterScheme: string): Keywords {
  refuseCutPassword(afterScheme);
  const [, authority = '', path = '', query = ''] = /^([^/?#]*)\/?([^?]*)\??(.*)$/s.exec(afterScheme) ?? [];
  const [, user = '', password = '', server = authority] = /^([^:]*)(?::(.*))?@([^@]*)$/s.exec(authority) ?? [];
  const [, host = server, port = ''] = /^(\[[^\]]*\]|[^:,]*):([^:,]*)$/.exec(server) ?? [];
  if (host.includes(':') && !host.includes(',') && !host.startsWith('[')) {
    throw new Malformed('Put an IPv6 address in square brackets, as in postgres://user@[::1]:5432/database.');
  }
  const keywords = new Map(Object.entries({ user, password, host, port, dbname: path.replace(/\/$/, '') }));
  for (const parameter of query.split('&')) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(parameter) ?? [];
    if (key) keywords.set(key.toLowerCase(), value);
  }
  return new Map([...keywords].map(([key, value]) => [key, decode(value)]));
}

function readKeywords(text: string): Keywords {
  const pair = /\s*(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?!')(?:[^\s\\]|\\.)*))\s*/sy;
  const keywords: Keywords = new Map();
  while (pair.lastIndex < text.length) {
    const [, key, quoted, bare = ''] = pair.exec(text) ?? [];
    if (!key) throw new Malformed("Write each setting as keyword=value, with 'quotes' around a value that has spaces.");
    keywords.set(key.toLowerCase(), (quoted ?? bare).replace(/\\(.)/gs, '$1'));
  }
  return keywords;
}

/** As .NET writes it: `Host=db;Username=ada;SSL Mode=VerifyFull`. */
function readSemicolonForm(text: string): Keywords {
  const keywords: Keywords = new Map();
  for (const [, name = '', double, single, bare = ''] of text.matchAll(
    /(?:^|;)([\w\s]+)=\s*(?:"([^"]*)"|'([^']*)'|([^;]*))/g,
  )) {
    const key = name.toLowerCase().replace(/\s/g, '');
    const value = double ?? single ?? bare.trim();
    keywords.set(DOTNET_KEYWORDS.get(key) ?? key, key === 'sslmode' ? value.replace(/^verify-?/i, 'verify-') : value);
  }
  return keywords;
}

function readAnyForm(pasted: string): Keywords {
  // A string alone after psql is taken as it stands, without a shell's reading of the quotes inside it.
  const command = /^\s*(?:\$\s+)?psql\s+["']?postgres\S*\s*$/.test(pasted) ? undefined : readPsqlCommand(pasted);
  if (!command) return readString(unwrap(pasted));
  const database = unwrap(command.get('dbname') ?? '');
  if (!/=|:\/\//.test(database)) return command;
  command.delete('dbname');
  return new Map([...command, ...[...readString(database)].filter(([, value]) => value !== '')]);
}

function readString(text: string): Keywords {
  if (text === '') throw new Malformed(`Enter a connection string, such as ${EXAMPLE}.`);
  if (URL_SCHEME.test(text)) return readUrl(text.replace(URL_SCHEME, ''));
  if (/^(?:host|server|user ?(?:id|name))\s*=\s*[^\s;]*;/i.test(text)) return readSemicolonForm(text);
  if (/^\w+\s*=/.test(text)) return readKeywords(text);
  throw new Malformed(`This is not a Postgres connection string. It should look like ${EXAMPLE}.`);
}

/** Returns what is wrong with a host name or address, if anything. */
export function hostProblem(host: string): string | undefined {
  if (host === '') return 'The host is missing.';
  if (host.includes(',')) return 'Name one host only: a replication slot lives on one server.';
  if (
    host.startsWith('/') ||
    /^[\p{L}\p{N}_.-]+$/u.test(host) ||
    /^[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*(%\w+)?$/i.test(host)
  ) {
    return undefined;
  }
  return 'The host must be a name or an IP address alone, with no port, spaces or placeholder.';
}

export function normalizeHost(host: string): string {
  const bare = host.trim().replace(/^\[([0-9a-f]*:.*)\]$/i, '$1');
  return bare.startsWith('/') ? bare : bare.toLowerCase();
}

function readPort(text: string): number {
  const port = text === '' ? 5432 : /^\d{1,5}$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > 65_535) throw new Malformed('The port must be a number from 1 to 65535.');
  return port;
}

function readSslMode(get: (key: string) => string, { hasCaCertificate }: Circumstances): ConnectionSettings['sslMode'] {
  // Files are never read: the string comes from a browser, and the path would be one on Tailrace's host.
  if (get('sslcert') || get('sslkey')) {
    throw new Malformed('Client certificates (sslcert, sslkey) are not supported. Sign in with a password.');
  }
  const authority = get('sslrootcert');
  if (authority !== '' && authority !== 'system' && !hasCaCertificate) {
    throw new Malformed(
      'Tailrace does not read the file that sslrootcert names. Paste its text as the CA certificate.',
    );
  }
  const fallback = authority ? 'verify-full' : /^(true|1)$/i.test(get('ssl')) ? 'require' : 'prefer';
  const wanted = get('sslmode').toLowerCase().replace('no-verify', 'require') || fallback;
  const sslMode = SSL_MODES.find((mode) => mode === wanted);
  if (!sslMode) throw new Malformed(`sslmode must be one of ${SSL_MODES.join(', ')}.`);
  if (authority === 'system' && sslMode !== 'verify-full') {
    throw new Malformed('sslrootcert=system proves nothing without the host name, so it needs sslmode=verify-full.');
  }
  return sslMode;
}

function toSettings(keywords: Keywords, circumstances: Circumstances): ConnectionSettings {
  if ([...keywords.values()].some((value) => value.includes('\0'))) {
    throw new Malformed('A connection string cannot hold a zero byte.');
  }
  const get = (key: string): string => keywords.get(key) ?? '';
  const [host, user, password, options] = [
    normalizeHost(get('host') || get('hostaddr')),
    get('user'),
    get('password'),
    get('options'),
  ];
  if (PLACEHOLDER.test(password))
    throw new Malformed('The password is still a placeholder. Put the real one in its place.');
  const problem = hostProblem(host);
  if (problem) throw new Malformed(problem);
  const port = readPort(get('port'));
  if (user === '') throw new Malformed(`The user is missing. It goes before the host, as in ${EXAMPLE}.`);
  const database = get('dbname') || get('database') || user;
  return {
    host,
    port,
    database,
    user,
    password,
    sslMode: readSslMode(get, circumstances),
    ...(options && { options }),
    ...(/^require$/i.test(get('channel_binding') || get('channelbinding')) && { requiresChannelBinding: true }),
  };
}

/** Reads a URL, keywords or a psql command. Unlike libpq, it consults no file and no environment variable. */
export function parseConnectionString(pasted: string, circumstances: Circumstances = {}): ParsedConnection {
  if (pasted.length > MAX_CONNECTION_STRING_LENGTH) {
    return { ok: false, message: 'A connection string can be at most 8,192 characters long.' };
  }
  try {
    return { ok: true, connection: toSettings(readAnyForm(pasted), circumstances) };
  } catch (error) {
    if (error instanceof Malformed) return { ok: false, message: error.message };
    throw error;
  }
}
