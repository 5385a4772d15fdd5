import { NextResponse, type NextRequest } from 'next/server';
import { contentSecurityPolicy, NONCE_HEADER } from '@/app/content-security-policy';
import { PAGE_URL_HEADER } from '@/app/session-cookie';

/**
 * Gives a page its content security policy, and tells it its own URL, so that signing in can lead back to it. Access is
 * checked by each page, not here.
 */
export function proxy(request: NextRequest): NextResponse {
  const nonce = btoa(crypto.randomUUID());
  const policy = contentSecurityPolicy(nonce);
  const headers = new Headers(request.headers);
  headers.set(PAGE_URL_HEADER, request.nextUrl.pathname + request.nextUrl.search);
  headers.set(NONCE_HEADER, nonce);
  // Next takes the nonce for its own scripts from the request's policy.
  headers.set('content-security-policy', policy);
  return NextResponse.next({ request: { headers }, headers: { 'content-security-policy': policy } });
}

export const config = { matcher: '/((?!api/|_next/).*)' };
