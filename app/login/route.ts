import { NextResponse } from 'next/server';
import { openRoute } from '@/app/api/handler';
import { signInPath, withSessionCookie } from '@/app/session-cookie';
import { signIn } from '@/lib/control/authenticate';
import { safeNextPath } from '@/lib/model/next-path';

export const GET = openRoute({ summary: 'Sign a browser in by link', status: 303 }, async ({ request, store }) => {
  const { searchParams } = request.nextUrl;
  const next = safeNextPath(searchParams.get('next'));
  const session = await signIn(store, searchParams.get('token') ?? '');
  // Relative, so that the browser stays on the address by which it came.
  const response = new NextResponse(null, { status: 303, headers: { location: session ? next : signInPath(next) } });
  return session ? withSessionCookie(response, request.headers, session) : response;
});
