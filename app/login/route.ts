import { openRoute } from '@/app/api/handler';
import { withSessionCookie } from '@/app/session-cookie';
import { EXPIRED_TOKEN, signIn, UNCONFIRMED_TOKEN } from '@/lib/control/access/authenticate';
import { pastedToken, safeNextPath, type LinkRefusal } from '@/lib/model/access/sign-in';
import { backToSignIn, redirectTo } from './redirect';

export const GET = openRoute(
  { summary: 'Sign a browser in by link', audit: 'session.sign_in', status: 303 },
  async ({ request, store }) => {
    const { searchParams } = request.nextUrl;
    const next = safeNextPath(searchParams.get('next'));
    const token = pastedToken(searchParams.get('token') ?? '');
    let refusal: LinkRefusal = 'refused';
    const session = await signIn(store, token).catch((error: unknown) => {
      if (error === UNCONFIRMED_TOKEN) refusal = 'unconfirmed';
      else if (error === EXPIRED_TOKEN) refusal = 'expired';
      else throw error;
    });
    if (session) return withSessionCookie(redirectTo(next), request.headers, session);
    return backToSignIn(next, searchParams.has('token') ? refusal : undefined);
  },
);
