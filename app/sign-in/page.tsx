import type { Metadata } from 'next';
import { redirect } from 'next/navigation';
import { createLoader, parseAsString, parseAsStringLiteral } from 'nuqs/server';
import type { ReactNode } from 'react';
import { currentActor, type RouteProps } from '@/app/page-access';
import { SignInScreen } from '@/components/access/sign-in/sign-in-screen';
import { getConfig } from '@/lib/host/config';
import { REFUSALS, safeNextPath } from '@/lib/model/access/sign-in';

export const metadata: Metadata = { title: 'Sign in' };

const loadQuery = createLoader({ next: parseAsString, link: parseAsStringLiteral(REFUSALS) });

export default async function SignInPage({ searchParams }: RouteProps): Promise<ReactNode> {
  const query = await loadQuery(searchParams);
  const next = safeNextPath(query.next);
  const actor = await currentActor();
  // Going on after a refused link would pass the earlier session off as that link's.
  if (actor && !query.link) redirect(next);
  const { sso, publicUrl } = getConfig();
  return (
    <SignInScreen
      next={next}
      returning={next !== safeNextPath(null)}
      ssoOrigin={sso ? publicUrl : null}
      refusal={query.link}
      earlier={actor && { name: actor.name, role: actor.role }}
    />
  );
}
