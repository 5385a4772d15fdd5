import { unquote } from '../pasted-text';

const HOME = '/database/replication';
const HERE = 'http://here.invalid';

/** Where to go after signing in: the wanted path if it stays on this site, and otherwise the first page. */
export function safeNextPath(wanted: string | null | undefined): string {
  if (!wanted?.startsWith('/') || !URL.canParse(wanted, HERE)) return HOME;
  const { origin, pathname, search, hash } = new URL(wanted, HERE);
  // "/.//elsewhere" resolves to a path that a browser would in turn read as another host.
  return origin === HERE && !pathname.startsWith('//') ? pathname + search + hash : HOME;
}

export const SIGN_IN_PATH = '/sign-in';

export function signInUrl(next: string): string {
  return `${SIGN_IN_PATH}?${new URLSearchParams({ next }).toString()}`;
}

/** People paste the token, the whole sign-in link, or the line of an environment file that sets it. */
export function pastedToken(pasted: string): string {
  const text = unquote(pasted.trim().replace(/^(export\s+)?TAILRACE_TOKEN=/, ''));
  return (URL.canParse(text) ? new URL(text).searchParams.get('token') : null) ?? text;
}

/** Why a sign-in link let nobody in, by the word that the sign-in page's URL has for it. */
export const LINK_REFUSALS = {
  refused: 'The token in that link is not valid. It may have been cut short, revoked or replaced.',
  unconfirmed: 'The token in that link was restored from a backup, and is disabled until an admin confirms it.',
  expired: 'The token in that link has expired. Ask an admin for another.',
};
export type LinkRefusal = keyof typeof LINK_REFUSALS;

/** Likewise for single sign-on. The provider's own words are never shown, since anyone can put words in a URL. */
export const SSO_REFUSALS = {
  no_role: {
    title: 'You have no role in Tailrace',
    text: 'Your provider signed you in, but none of your groups or roles there gives access to Tailrace. Ask an admin to add you to one that does, then continue.',
  },
  no_claim: {
    title: 'You have no role in Tailrace',
    text: 'Your provider signed you in, but named no group or role for you. Ask an admin to give you one. If you have one, they should check TAILRACE_OIDC_ROLES_CLAIM and TAILRACE_OIDC_SCOPES.',
  },
  sso_denied: {
    title: 'Your provider did not sign you in',
    text: 'The sign-in was cancelled, or your account may not use Tailrace. Try again, or ask an admin.',
  },
  sso_expired: {
    title: 'That sign-in is no longer valid',
    text: 'It took too long, was used already, or began in another browser. Try again.',
  },
  sso_failed: {
    title: 'Single sign-on failed',
    text: 'The provider gave no answer that Tailrace could accept. Try again, or use a token. The cause is in Tailrace’s own output.',
  },
  sso_unavailable: {
    title: 'Single sign-on is not available',
    text: 'The provider is down, or is not set up correctly. Tokens still work. The cause is in Tailrace’s own output.',
  },
};
export type SsoRefusal = keyof typeof SSO_REFUSALS;

export type Refusal = LinkRefusal | SsoRefusal;
export const REFUSALS = Object.keys({ ...LINK_REFUSALS, ...SSO_REFUSALS }) as Refusal[];

export function isSsoRefusal(refusal: Refusal | null): refusal is SsoRefusal {
  return refusal !== null && refusal in SSO_REFUSALS;
}
