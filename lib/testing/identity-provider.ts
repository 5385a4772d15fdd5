import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

const CLIENT = { id: 'tailrace', secret: 'a client+secret/of the tests' };
const FORM = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
  <form><label>Account <input name="account"></label><button>Continue</button></form>`;

/** A real OpenID provider on loopback. Its own pages load fonts from elsewhere, so it has a bare form in their place. */
export async function startIdentityProvider(publicUrl: string) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const controls = {
    /** Claims by subject. They are given by userinfo only, as the standard has it for this flow. */
    accounts: {} as Record<string, object>,
    /** Claims to put in each ID token, which is then signed again. */
    idTokenClaims: undefined as object | undefined,
    signingKey: privateKey,
    /** Requests whose path matches are failed, or never answered. */
    fails: undefined as RegExp | undefined,
    hangs: undefined as RegExp | undefined,
  };

  const provider = new Provider(issuer, {
    clients: [
      { client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: [`${publicUrl}/login/sso/callback`] },
    ],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['for tests'] },
    claims: { profile: ['name', 'groups'], email: ['email'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...controls.accounts[sub] }) }),
    renderError: (context, out) => void (context.body = out),
    async loadExistingGrant({ oidc }) {
      const grant = new provider.Grant({ clientId: CLIENT.id, accountId: oidc.session.accountId });
      grant.addOIDCScope('openid profile email');
      await grant.save();
      return grant;
    },
  });
  provider.use(async (context, next) => {
    await next();
    if (!controls.idTokenClaims || !context.body?.id_token) return;
    const [header, payload] = context.body.id_token.split('.');
    const claims = { ...JSON.parse(Buffer.from(payload, 'base64url').toString()), ...controls.idTokenClaims };
    const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString('base64url')}`;
    context.body.id_token = `${signed}.${sign('sha256', Buffer.from(signed), controls.signingKey).toString('base64url')}`;
  });

  const answer = provider.callback();
  server.on('request', (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, issuer);
    if (controls.hangs?.test(pathname)) return;
    if (controls.fails?.test(pathname)) return response.writeHead(502).end();
    if (!pathname.startsWith('/interaction/')) return answer(request, response);
    const accountId = searchParams.get('account');
    if (accountId === null) return response.writeHead(200, { 'content-type': 'text/html' }).end(FORM);
    const result = accountId in controls.accounts ? { login: { accountId } } : { error: 'access_denied' };
    return provider.interactionFinished(request, response, result);
  });

  return Object.assign(controls, {
    variables: {
      TAILRACE_OIDC_ISSUER: issuer,
      TAILRACE_OIDC_CLIENT_ID: CLIENT.id,
      TAILRACE_OIDC_CLIENT_SECRET: CLIENT.secret,
      TAILRACE_OIDC_ADMINS: 'dba',
      TAILRACE_OIDC_OPERATORS: 'on-call',
      TAILRACE_OIDC_VIEWERS: 'staff',
    },
    /** Does what a new browser would between leaving Tailrace and coming back, and gives the address it comes back to. */
    async visit(url: string, account: string): Promise<URL> {
      const cookies = new Map<string, string>();
      let at = new URL(url);
      while (at.origin === issuer) {
        if (at.pathname.startsWith('/interaction/')) at.searchParams.set('account', account);
        const response = await fetch(at, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } });
        for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
        const location = response.headers.get('location');
        if (!location) throw new Error(`The provider answered ${response.status}: ${await response.text()}`);
        at = new URL(location, at);
      }
      return at;
    },
    close: () => server.close().closeAllConnections(),
  });
}
