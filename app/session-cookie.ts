import type { NextResponse } from 'next/server';

export const PAGE_URL_HEADER = 'x-tailrace-page-url';

/** Browsers share cookies between a host's ports, and two installations there must not sign each other out. */
export function sessionCookieName(headers: Headers): string {
  return `tailrace_session${/:\d+$/.exec(headers.get('host') ?? '')?.[0].replace(':', '_') ?? ''}`;
}

/** Lax, so that a link followed from a chat finds the browser signed in. Without a session, it clears the cookie. */
export function withSessionCookie(
  response: NextResponse,
  headers: Headers,
  session?: { secret: string; lifetimeS: number },
): NextResponse {
  response.cookies.set(sessionCookieName(headers), session?.secret ?? '', {
    httpOnly: true,
    sameSite: 'lax',
    secure: headers.get('x-forwarded-proto') === 'https',
    maxAge: session?.lifetimeS ?? 0,
  });
  return response;
}

export function signInPath(next: string): string {
  return `/sign-in?${new URLSearchParams({ next }).toString()}`;
}
