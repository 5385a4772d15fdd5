import { NextResponse } from 'next/server';
import { openRoute, readRoute } from '@/app/api/handler';
import { sessionCookieName, withSessionCookie } from '@/app/session-cookie';
import { signIn, signOut } from '@/lib/control/access/authenticate';
import { ControlError } from '@/lib/control/control-error';
import { roleHolderSchema } from '@/lib/model/access/api';
import { sessionSchema } from '@/lib/model/api/requests';

export const GET = readRoute(
  { role: 'viewer', summary: 'Say whose token or session this is', answer: roleHolderSchema },
  ({ caller: { name, role } }) => Promise.resolve({ name, role }),
);

export const POST = openRoute(
  { summary: 'Sign a browser in', audit: 'session.sign_in', body: sessionSchema, answer: roleHolderSchema },
  async ({ request, store, body }) => {
    const session = await signIn(store, body.token);
    if (!session)
      throw new ControlError(401, { code: 'unauthorized', message: 'The token is not valid.', field: 'token' });
    return withSessionCookie(NextResponse.json(session.actor), request.headers, session);
  },
);

export const DELETE = openRoute(
  { summary: 'Sign a browser out', audit: 'session.sign_out', status: 204 },
  async ({ request, store }) => {
    await signOut(store, request.cookies.get(sessionCookieName(request.headers))?.value ?? '');
    return withSessionCookie(new NextResponse(null, { status: 204 }), request.headers);
  },
);
