import type { NextResponse } from 'next/server';
import { openRoute } from '@/app/api/handler';
import { withSessionCookie } from '@/app/session-cookie';
import { admitPerson } from '@/lib/control/access/manage-people';
import { describeFailure, isDenial, readIdentity, type Identity } from '@/lib/control/access/provider';
import { getConfig } from '@/lib/host/config';
import { logger } from '@/lib/host/logger';
import { safeNextPath } from '@/lib/model/access/sign-in';
import { backToSignIn, redirectTo } from '../../redirect';
import { findAttempt, forgetAttempt } from '../attempt-cookie';

export const GET = openRoute(
  { summary: 'Sign in a browser that comes back from the provider', audit: 'session.sign_in', status: 303 },
  async ({ request, store }) => {
    const { sso, publicUrl } = getConfig();
    const attempt = findAttempt(request);
    if (!sso || !attempt) return backToSignIn(safeNextPath(null), sso && 'sso_expired');
    const { next } = attempt;
    const end = (response: NextResponse): NextResponse => forgetAttempt(response, request.headers, attempt);
    let identity: Identity;
    try {
      identity = await readIdentity(sso, publicUrl, request.nextUrl.searchParams, attempt);
    } catch (error) {
      logger.warn(`A sign-in at ${sso.issuer} failed: ${describeFailure(error)}`);
      return end(backToSignIn(next, isDenial(error) ? 'sso_denied' : 'sso_failed'));
    }
    const session = await admitPerson(store, sso, identity);
    if (!session) return end(backToSignIn(next, identity.held.length > 0 ? 'no_role' : 'no_claim'));
    return end(withSessionCookie(redirectTo(next), request.headers, session));
  },
);
