import { NextResponse, type NextRequest } from 'next/server';
import { PAGE_URL_HEADER } from '@/app/session-cookie';

/** Tells a page its own URL, so that signing in can lead back to it. Access is checked by each page, not here. */
export function proxy(request: NextRequest): NextResponse {
  const headers = new Headers(request.headers);
  headers.set(PAGE_URL_HEADER, request.nextUrl.pathname + request.nextUrl.search);
  return NextResponse.next({ request: { headers } });
}

export const config = { matcher: '/((?!api/|_next/).*)' };
