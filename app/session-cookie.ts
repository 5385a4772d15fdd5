import type { NextResponse } from 'next/server';
import { getConfig } from '@/lib/host/config';

export const PAGE_URL_HEADER = 'x-tailrace-page-url';

/** Browsers share cookies between a host's ports, and two installations there must not sign each other out. */
export function sessionCookieName(headers: Headers): string {
  return `tailrace_session${/:\d+$/.exec(headers.get('host') ?? '')?.[0].replace(':', '_') ?? ''}`;
}

/** Not every proxy says so. Without its word the public address decides, unless the browser names a plain one. */
function isOverTls(headers: Headers): boolean {
  if (/^https\b/i.test(headers.get('x-forwarded-proto') ?? '')) return true;
  return getConfig().publicUrl.startsWith('https:') && !headers.get('origin')?.startsWith('http:');
}

/** Lax, so that the browser sends it when it follows a link from a chat, or comes back from the provider. */
export function cookieOptions(
  headers: Headers,
  maxAge: number,
): { httpOnly: true; sameSite: 'lax'; secure: boolean; maxAge: number } {
  return { httpOnly: true, sameSite: 'lax', secure: isOverTls(headers), maxAge };
}

/** Without a session, it clears the cookie. */
export function withSessionCookie(
  response: NextResponse,
  headers: Headers,
  session?: { secret: string; lifetimeS: number },
): NextResponse {
  response.cookies.set(
    sessionCookieName(headers),
    session?.secret ?? '',
    cookieOptions(headers, session?.lifetimeS ?? 0),
  );
  return response;
}
