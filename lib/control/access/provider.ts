// OpenID Connect's code flow with PKCE. Nothing here runs until someone presses the button for single sign-on, so a
// provider that is down holds up neither Tailrace's start, nor the sign-in page, nor anyone who is signed in.
import * as oidc from 'openid-client';
import { z } from 'zod';
import { DISCOVERY_PATH, type SsoSettings } from '@/lib/host/sso-settings';
import { claimValues, profileOf, SSO_CALLBACK_PATH } from '@/lib/model/access/sso';

const TIMEOUT_S = 5;

/** What the browser keeps while it is at the provider. The answer must match all three, which ties it to that browser. */
export const attemptSchema = z.object({
  state: z.string().min(1),
  nonce: z.string().min(1),
  verifier: z.string().min(1),
});
export type Attempt = z.infer<typeof attemptSchema>;

export interface Identity {
  issuer: string;
  subject: string;
  name: string;
  email: string | null;
  /** The values of the claim that roles come from. */
  held: string[];
}

export function callbackUrl(publicUrl: string): string {
  return publicUrl + SSO_CALLBACK_PATH;
}

/** Asked anew for each sign-in. That finds a provider that is down while Tailrace can still say so, and its new keys. */
async function discover({ issuer, clientId, clientSecret }: SsoSettings): Promise<oidc.Configuration> {
  // The standard's default is the Authorization header, but providers disagree on how a secret is escaped there.
  const authenticate: oidc.ClientAuth = (server, ...rest) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    (takesPost ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(clientSecret)(server, ...rest);
  };
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- The settings allow plain HTTP on loopback alone.
  const plainHttp = issuer.startsWith('http:') ? [oidc.allowInsecureRequests] : [];
  const provider = await oidc.discovery(new URL(issuer + DISCOVERY_PATH), clientId, undefined, authenticate, {
    timeout: TIMEOUT_S,
    execute: [oidc.enableNonRepudiationChecks, ...plainHttp],
  });
  // The library would make this check itself if given the issuer, but would then refuse a missing or extra last slash.
  const named = provider.serverMetadata().issuer;
  if (new URL(named).href.replace(/\/+$/, '') === issuer) return provider;
  throw new Error(`The provider calls itself ${named}, and TAILRACE_OIDC_ISSUER is ${issuer}`);
}

/** With `asksAgain` the provider shows its form even to a browser that it knows, so that another account can be used. */
export async function askProvider(
  settings: SsoSettings,
  publicUrl: string,
  asksAgain: boolean,
): Promise<{ url: string; attempt: Attempt }> {
  const attempt = { state: oidc.randomState(), nonce: oidc.randomNonce(), verifier: oidc.randomPKCECodeVerifier() };
  const { href } = oidc.buildAuthorizationUrl(await discover(settings), {
    redirect_uri: callbackUrl(publicUrl),
    scope: settings.scope,
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: 'S256',
    ...(asksAgain && { prompt: 'login' }),
  });
  return { url: href, attempt };
}

/** `answer` is the query that the provider sent the browser back with. Throws unless it proves who the person is. */
export async function readIdentity(
  settings: SsoSettings,
  publicUrl: string,
  answer: URLSearchParams,
  { state, nonce, verifier }: Attempt,
): Promise<Identity> {
  const provider = await discover(settings);
  // Behind a proxy the request's own address is not the one that the provider was given.
  const url = new URL(`${callbackUrl(publicUrl)}?${answer.toString()}`);
  const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
  const tokens = await oidc.authorizationCodeGrant(provider, url, checks);
  const idToken = tokens.claims();
  if (!idToken) throw new Error('The provider sent no ID token');
  const inIdToken = claimValues(idToken, settings.roles.claim);
  const userinfo = provider.serverMetadata().userinfo_endpoint
    ? await oidc.fetchUserInfo(provider, tokens.access_token, idToken.sub).catch((error: unknown) => {
        // Without the claim from either place, an outage would be taken for a role that has been removed.
        if (inIdToken.length === 0) throw error;
      })
    : undefined;
  return {
    issuer: idToken.iss,
    subject: idToken.sub,
    ...profileOf({ ...idToken, ...userinfo }),
    held: [...new Set([...inIdToken, ...claimValues(userinfo, settings.roles.claim)])],
  };
}

export function isDenial(error: unknown): boolean {
  return error instanceof oidc.AuthorizationResponseError && error.error === 'access_denied';
}

/** The library's errors carry tokens and whole answers in their fields, so only their words are taken. */
export function describeFailure(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError || error instanceof oidc.AuthorizationResponseError)
    return [error.error, error.error_description].filter(Boolean).join(': ').slice(0, 300);
  if (error instanceof oidc.WWWAuthenticateChallengeError)
    return `HTTP ${error.status}: ${error.cause[0]?.parameters.error ?? error.message}`;
  if (error instanceof Response) return `HTTP ${error.status} from ${error.url}`;
  if (error instanceof AggregateError) return describeFailure(error.errors[0]);
  // A parser's message quotes what it could not read.
  if (!(error instanceof Error) || error instanceof SyntaxError) return '';
  return [error.message, describeFailure(error.cause)].filter(Boolean).join(': ');
}
