import { NextResponse } from 'next/server';
import { expect, test } from 'vitest';
import { provideConfig } from '@/lib/host/config';
import { withSessionCookie } from './session-cookie';

test.each([
  ['http://127.0.0.1:3000', {}, false],
  ['http://127.0.0.1:3000', { 'x-forwarded-proto': 'https' }, true],
  ['http://127.0.0.1:3000', { 'x-forwarded-proto': 'https, http' }, true],
  // Next.js fills that header in where the proxy left it out.
  ['https://tailrace.example.com', { 'x-forwarded-proto': 'http' }, true],
  ['https://tailrace.example.com', { 'x-forwarded-proto': 'http', origin: 'http://10.0.0.5:3000' }, false],
])('at %s with %j, the cookie is Secure: %s', (publicUrl, headers, isSecure) => {
  provideConfig({ databaseUrl: '', secretKey: '', dataDir: '', publicUrl });
  const response = withSessionCookie(new NextResponse(), new Headers(headers), { secret: 's', lifetimeS: 1 });
  expect(response.headers.get('set-cookie').includes('Secure')).toBe(isSecure);
});
