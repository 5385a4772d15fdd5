import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { SourcesScreen } from '@/components/sources/sources-screen';
import { sourcesQuery } from '@/lib/client/sources';
import { listSources } from '@/lib/control/sources/read-sources';

export const metadata: Metadata = { title: 'Sources' };

export default async function SourcesPage(): Promise<ReactNode> {
  const { store } = await requireAccess();
  return (
    <Prefetched seeds={[seed(sourcesQuery(), await listSources(store)), ...(await alertingSeeds(store))]}>
      <SourcesScreen />
    </Prefetched>
  );
}
