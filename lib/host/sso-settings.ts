import { z } from 'zod';
import type { RoleRules } from '@/lib/model/access/sso';
import { SetupError } from './setup-error';

const REQUIRED = ['TAILRACE_OIDC_ISSUER', 'TAILRACE_OIDC_CLIENT_ID', 'TAILRACE_OIDC_CLIENT_SECRET'] as const;
const ROLE_LISTS = ['TAILRACE_OIDC_ADMINS', 'TAILRACE_OIDC_OPERATORS', 'TAILRACE_OIDC_VIEWERS'] as const;
export const SSO_VARIABLES = [
  ...REQUIRED,
  ...ROLE_LISTS,
  'TAILRACE_OIDC_ROLES_CLAIM',
  'TAILRACE_OIDC_SCOPES',
  'TAILRACE_OIDC_SESSION_MINUTES',
] as const;

export const DISCOVERY_PATH = '/.well-known/openid-configuration';
const SESSION_MINUTES = { usual: 8 * 60, least: 5, most: 7 * 24 * 60 };

export interface SsoSettings {
  /** With no trailing slash, whether or not the provider writes one. */
  issuer: string;
  clientId: string;
  clientSecret: string;
  scope: string;
  roles: RoleRules;
  sessionMinutes: number;
}

/** Gives undefined for a variable that is not set. */
type Read = <Value>(
  name: (typeof SSO_VARIABLES)[number],
  parse: (text: string, name: string) => Value,
) => Value | undefined;

/** Providers show the issuer and the address of its discovery document side by side, and either gets pasted. */
function parseIssuer(text: string, name: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
    throw new SetupError(`${name} must look like https://id.example.com/realms/main.`);
  if (url.protocol === 'http:' && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname))
    throw new SetupError(`${name} must begin with https, unless the provider is on this machine's loopback address.`);
  return url.href.replace(DISCOVERY_PATH, '').replace(/\/+$/, '');
}

/** A directory's group names hold spaces and commas, as in `cn=DBAs,ou=groups`, which only the JSON form can carry. */
function parseList(text: string, name: string): string[] {
  try {
    const values = text.startsWith('[') ? z.string().array().parse(JSON.parse(text)) : text.split(',');
    return values.map((value) => value.trim()).filter(Boolean);
  } catch {
    throw new SetupError(`${name} must be names with commas between them, or a JSON list such as ["a", "b"].`);
  }
}

function parseMinutes(text: string, name: string): number {
  const { least, most } = SESSION_MINUTES;
  const minutes = /^\d+$/.test(text) ? Number(text) : 0;
  if (minutes >= least && minutes <= most) return minutes;
  throw new SetupError(`${name} must be a whole number from ${least} to ${most}, not ${JSON.stringify(text)}.`);
}

/** Single sign-on is off while none of its variables is set. Once one is, all that it needs must be. */
export function parseSsoSettings(read: Read): SsoSettings | undefined {
  const given = SSO_VARIABLES.find((name) => read(name, Boolean));
  if (!given) return undefined;
  const issuer = read('TAILRACE_OIDC_ISSUER', parseIssuer);
  const clientId = read('TAILRACE_OIDC_CLIENT_ID', String);
  const clientSecret = read('TAILRACE_OIDC_CLIENT_SECRET', String);
  if (!issuer || !clientId || !clientSecret) {
    const missing = REQUIRED.filter((name) => !read(name, Boolean));
    throw new SetupError(`${given} is set, so single sign-on also needs ${missing.join(' and ')}.`);
  }
  const [admin = [], operator = [], viewer = []] = ROLE_LISTS.map((name) => read(name, parseList));
  if (admin.length + operator.length + viewer.length === 0)
    throw new SetupError(`Single sign-on would admit nobody. Name a group in one of ${ROLE_LISTS.join(', ')}.`);
  const scopes = read('TAILRACE_OIDC_SCOPES', (text) => text.split(/[\s,]+/).filter(Boolean)) ?? ['profile', 'email'];
  return {
    issuer,
    clientId,
    clientSecret,
    scope: [...new Set(['openid', ...scopes])].join(' '),
    roles: { claim: read('TAILRACE_OIDC_ROLES_CLAIM', String) ?? 'groups', values: { admin, operator, viewer } },
    sessionMinutes: read('TAILRACE_OIDC_SESSION_MINUTES', parseMinutes) ?? SESSION_MINUTES.usual,
  };
}
