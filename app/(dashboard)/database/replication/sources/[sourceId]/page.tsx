import type { Metadata } from 'next';
import { cache, type ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { SourceScreen } from '@/components/monitoring/replication/source-screen';
import { sourceReplicationQuery } from '@/lib/client/monitoring';
import { readReplication } from '@/lib/control/monitoring/read-replication';

/** Read once a request, for the title and the page. */
const openSource = cache(async (sourceId: string) => {
  const { store } = await requireAccess();
  return orNotFound(readReplication(store, sourceId));
});

export async function generateMetadata({ params }: RouteProps<'sourceId'>): Promise<Metadata> {
  return { title: (await openSource((await params).sourceId)).sourceName };
}

export default async function SourceReplicationPage({ params }: RouteProps<'sourceId'>): Promise<ReactNode> {
  const { sourceId } = await params;
  const { store } = await requireAccess();
  const seeds = [
    seed(sourceReplicationQuery(sourceId, { tables: true }), await openSource(sourceId)),
    ...(await alertingSeeds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <SourceScreen sourceId={sourceId} />
    </Prefetched>
  );
}
