import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AccessScreen } from '@/components/access/access-screen';
import { tokensQuery } from '@/lib/client/access';
import { listTokens } from '@/lib/control/access/manage-tokens';
import { getConfig } from '@/lib/host/config';
import { hasRole } from '@/lib/model/access/roles';

export const metadata: Metadata = { title: 'Access' };

export default async function AccessPage(): Promise<ReactNode> {
  const { store, actor } = await requireAccess();
  const seeds = hasRole(actor, 'admin') ? [seed(tokensQuery(), await listTokens(store, actor.tokenId))] : [];
  return (
    <Prefetched seeds={seeds}>
      <AccessScreen publicUrl={getConfig().publicUrl} />
    </Prefetched>
  );
}
