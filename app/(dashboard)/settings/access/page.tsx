import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AccessScreen } from '@/components/access/access-screen';
import { peopleQuery, tokensQuery } from '@/lib/client/access';
import { listPeople } from '@/lib/control/access/manage-people';
import { listTokens } from '@/lib/control/access/manage-tokens';
import { getConfig } from '@/lib/host/config';
import { hasRole } from '@/lib/model/access/roles';

export const metadata: Metadata = { title: 'Access' };

export default async function AccessPage(): Promise<ReactNode> {
  const { store, actor } = await requireAccess();
  const { publicUrl, sso } = getConfig();
  const isAdmin = hasRole(actor, 'admin');
  const seeds = isAdmin
    ? [seed(tokensQuery(), await listTokens(store, actor.id)), seed(peopleQuery(), await listPeople(store, actor.id))]
    : [];
  // Field by field, since the settings also hold the client's secret.
  const summary = sso && isAdmin ? { issuer: sso.issuer, roles: sso.roles, sessionMinutes: sso.sessionMinutes } : null;
  return (
    <Prefetched seeds={seeds}>
      <AccessScreen publicUrl={publicUrl} sso={summary} />
    </Prefetched>
  );
}
