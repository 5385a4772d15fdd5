import type { NextRequest, NextResponse } from 'next/server';
import { z } from 'zod';
import { cookieOptions } from '@/app/session-cookie';
import { attemptSchema } from '@/lib/control/access/provider';
import { safeNextPath } from '@/lib/model/access/sign-in';
import { SSO_PATH } from '@/lib/model/access/sso';

const LIFETIME_S = 15 * 60;
/** By default nginx refuses an answer with more than 4 kB of headers, and browsers a cookie of that size. */
const LONGEST_NEXT = 1500;

const keptSchema = attemptSchema.extend({ next: z.string().transform(safeNextPath) });
type KeptAttempt = z.output<typeof keptSchema>;

/** One cookie for each attempt, so that several tabs can sign in at once. Strangers thus write nothing to the store. */
function cookieName(state: string): string {
  return `tailrace_sso_${state}`;
}

export function keepAttempt(response: NextResponse, headers: Headers, attempt: KeptAttempt): NextResponse {
  const next = [attempt.next, attempt.next.replace(/[?#].*/, '')].find(({ length }) => length <= LONGEST_NEXT) ?? '';
  const value = Buffer.from(JSON.stringify({ ...attempt, next })).toString('base64url');
  response.cookies.set(cookieName(attempt.state), value, { ...cookieOptions(headers, LIFETIME_S), path: SSO_PATH });
  return response;
}

/** The attempt that the provider's answer names by its state, if this browser made it. */
export function findAttempt({ cookies, nextUrl }: NextRequest): KeptAttempt | undefined {
  const value = cookies.get(cookieName(nextUrl.searchParams.get('state') ?? ''))?.value ?? '';
  try {
    return keptSchema.parse(JSON.parse(Buffer.from(value, 'base64url').toString()));
  } catch {
    return undefined;
  }
}

export function forgetAttempt(response: NextResponse, headers: Headers, { state }: KeptAttempt): NextResponse {
  response.cookies.set(cookieName(state), '', { ...cookieOptions(headers, 0), path: SSO_PATH });
  return response;
}
