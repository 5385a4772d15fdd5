import { NextResponse } from 'next/server';
import { signInUrl, type Refusal } from '@/lib/model/access/sign-in';

/** A path stays relative, so that the browser stays on the address by which it came. */
export function redirectTo(location: string): NextResponse {
  return new NextResponse(null, { status: 303, headers: { location } });
}

export function backToSignIn(next: string, refusal?: Refusal): NextResponse {
  return redirectTo(signInUrl(next) + (refusal ? `&link=${refusal}` : ''));
}
