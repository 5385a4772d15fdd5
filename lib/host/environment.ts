import { isIP } from 'node:net';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse as parseConnectionUrl } from 'pg-connection-string';
import { SetupError } from './setup-error';
import { parseSsoSettings, SSO_VARIABLES, type SsoSettings } from './sso-settings';

const VARIABLES = [
  'PORT',
  'TAILRACE_HOST',
  'TAILRACE_PUBLIC_URL',
  'TAILRACE_DATA_DIR',
  'TAILRACE_DATABASE_URL',
  'TAILRACE_TOKEN',
  'TAILRACE_SECRET_KEY',
  'TAILRACE_NEW_SECRET_KEY',
  'TAILRACE_URL',
  'TAILRACE_PG_DUMP',
  ...SSO_VARIABLES,
] as const;
type Variable = (typeof VARIABLES)[number];
type Variables = Partial<Record<string, string>>;

const SHORTEST_SECRET = 16;
const LONGEST_SECRET = 512;

export interface Environment {
  port: number;
  host: string;
  publicUrl: string;
  dataDir: string;
  databaseUrl: string | undefined;
  token: string | undefined;
  secretKey: string | undefined;
  /** Only `tailrace rotate-key` reads it. */
  newSecretKey: string | undefined;
  /** The installation that `export`, `plan` and `apply` work on. Only they check it. */
  url: string | undefined;
  sso: SsoSettings | undefined;
}

/** Some env files keep the quotes and spaces that a shell would remove. An empty variable counts as unset. */
function clean(text = ''): string | undefined {
  const unquoted = text.trim().replace(/^(["'])(.*)\1$/s, '$2');
  return unquoted.trim() || undefined;
}

function parsePort(text: string): number {
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port >= 1 && port <= 65_535) return port;
  throw new SetupError(`PORT must be a whole number from 1 to 65535, not ${JSON.stringify(text)}.`);
}

function parseHost(text: string): string {
  const host = text.replace(/^\[(.*)\]$/, '$1').toLowerCase();
  if (isIP(host) || /^[\w.-]+$/.test(host)) return host;
  throw new SetupError('TAILRACE_HOST must be an address such as 127.0.0.1 or 0.0.0.0, with no scheme or port.');
}

function parsePath(text: string): string {
  return resolve(text.replace(/^~(?=\/|$)/, homedir));
}

function parsePublicUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new SetupError('TAILRACE_PUBLIC_URL must look like https://tailrace.example.com, with no path.');
}

function parseDatabaseUrl(text: string): string {
  const invalid = (cause: string): SetupError => new SetupError(`TAILRACE_DATABASE_URL ${cause}`);
  if (!/^postgres(ql)?:\/\//i.test(text)) throw invalid('must look like postgres://user:password@host:5432/database.');
  // Part of such a password would be taken for the host or the database, and then be shown in an error.
  if (/^\w+:\/\/[^/?#@]*:[^/?#@]*(\/[^?]*|\?[^=]*)@/.test(text) || text.includes('#')) {
    throw invalid('has #, / or ? in its password. Write them as %23, %2F and %3F.');
  }
  try {
    parseConnectionUrl(text, { useLibpqCompat: true });
    return text;
  } catch (error) {
    throw invalid(`is not valid: ${(error as Error).message}.`);
  }
}

function parseSecret(text: string, name: Variable): string {
  if (text.length >= SHORTEST_SECRET && text.length <= LONGEST_SECRET) return text;
  throw new SetupError(
    `${name} must have ${SHORTEST_SECRET} to ${LONGEST_SECRET} characters. Make one with: openssl rand -hex 32`,
  );
}

function parseToken(text: string, name: Variable): string {
  if (/^[!-~]+$/.test(text)) return parseSecret(text, name);
  throw new SetupError(`${name} travels in an HTTP header, so it may hold only ASCII characters, and no spaces.`);
}

function defaultDataDir({ NODE_ENV, XDG_DATA_HOME }: Variables): string {
  // Unreleased migrations must not reach the store that `npm start` uses.
  const name = NODE_ENV === 'development' ? 'tailrace-dev' : 'tailrace';
  // Root's home is closed to the user that runs Postgres.
  if (process.getuid?.() === 0) return join('/var/lib', name);
  if (process.platform === 'darwin') return join(homedir(), 'Library/Application Support', name);
  return join(clean(XDG_DATA_HOME) ?? join(homedir(), '.local/share'), name);
}

function listeningUrl(host: string, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${isIP(reachable) === 6 ? `[${reachable}]` : reachable}:${port}`;
}

export function parseEnvironment(variables: Variables): Environment {
  function read<Value>(name: Variable, parse: (text: string, name: Variable) => Value): Value | undefined {
    const text = clean(variables[name]);
    return text === undefined ? undefined : parse(text, name);
  }
  const port = read('PORT', parsePort) ?? 3000;
  const host = read('TAILRACE_HOST', parseHost) ?? '127.0.0.1';
  const dataDir = read('TAILRACE_DATA_DIR', parsePath);
  return {
    port,
    host,
    publicUrl: read('TAILRACE_PUBLIC_URL', parsePublicUrl) ?? listeningUrl(host, port),
    dataDir: dataDir ?? defaultDataDir(variables),
    databaseUrl: read('TAILRACE_DATABASE_URL', parseDatabaseUrl),
    token: read('TAILRACE_TOKEN', parseToken),
    secretKey: read('TAILRACE_SECRET_KEY', parseSecret),
    newSecretKey: read('TAILRACE_NEW_SECRET_KEY', parseSecret),
    url: read('TAILRACE_URL', (text) => text),
    sso: parseSsoSettings(read),
  };
}

/** It is no secret, so each process that runs pg_dump inherits it and reads it for itself. */
export function namedPgDump({ TAILRACE_PG_DUMP }: Variables): string | undefined {
  const text = clean(TAILRACE_PG_DUMP);
  return text?.includes('/') ? parsePath(text) : text;
}

/** Names that look like ours and are not, which are most likely misspelt. */
export function unknownVariables(variables: Variables): string[] {
  const known = new Set<string>(VARIABLES);
  return Object.keys(variables).filter((name) => /^tailrace_/i.test(name) && !known.has(name));
}

/** Reads the environment and removes the secrets from it, so that no child process inherits them. */
export function takeEnvironment(): Environment {
  const environment = parseEnvironment(process.env);
  delete process.env.TAILRACE_DATABASE_URL;
  delete process.env.TAILRACE_TOKEN;
  delete process.env.TAILRACE_SECRET_KEY;
  delete process.env.TAILRACE_NEW_SECRET_KEY;
  delete process.env.TAILRACE_OIDC_CLIENT_SECRET;
  return environment;
}
