import { NextResponse } from 'next/server';
import { openRoute } from '@/app/api/handler';
import { withSessionCookie } from '@/app/session-cookie';
import { signIn, UNCONFIRMED_TOKEN } from '@/lib/control/access/authenticate';
import { pastedToken, safeNextPath, signInUrl, type LinkRefusal } from '@/lib/model/access/sign-in';

export const GET = openRoute(
  { summary: 'Sign a browser in by link', audit: 'session.sign_in', status: 303 },
  async ({ request, store }) => {
    const { searchParams } = request.nextUrl;
    const next = safeNextPath(searchParams.get('next'));
    const token = pastedToken(searchParams.get('token') ?? '');
    let refusal: LinkRefusal = 'refused';
    const session = await signIn(store, token).catch((error: unknown) => {
      if (error !== UNCONFIRMED_TOKEN) throw error;
      refusal = 'unconfirmed';
    });
    // Relative, so that the browser stays on the address by which it came.
    const location = session ? next : signInUrl(next) + (searchParams.has('token') ? `&link=${refusal}` : '');
    const response = new NextResponse(null, { status: 303, headers: { location } });
    return session ? withSessionCookie(response, request.headers, session) : response;
  },
);
