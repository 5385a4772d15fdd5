import { NextResponse } from 'next/server';
import { openRoute } from '@/app/api/handler';
import { sessionCookieName, withSessionCookie } from '@/app/session-cookie';
import { signIn, signOut } from '@/lib/control/authenticate';
import { ControlError } from '@/lib/control/control-error';
import { sessionSchema } from '@/lib/model/api/requests';

export const POST = openRoute(async ({ request, store, body }) => {
  const session = await signIn(store, (await body(sessionSchema)).token);
  if (!session)
    throw new ControlError(401, { code: 'unauthorized', message: 'The token is not valid.', field: 'token' });
  return withSessionCookie(NextResponse.json(session.actor), request.headers, session);
});

export const DELETE = openRoute(async ({ request, store }) => {
  await signOut(store, request.cookies.get(sessionCookieName(request.headers))?.value ?? '');
  return withSessionCookie(new NextResponse(null, { status: 204 }), request.headers);
});
