import type { Metadata } from 'next';
import { notFound } from 'next/navigation';
import { createLoader } from 'nuqs/server';
import { cache, type ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { HISTORY_VIEW } from '@/components/monitoring/range-view';
import { ReplicaScreen } from '@/components/monitoring/replication/replica-screen';
import { replicaHistoryQuery, sourceReplicationQuery } from '@/lib/client/monitoring';
import { readReplicaHistory } from '@/lib/control/monitoring/read-history';
import { readReplication } from '@/lib/control/monitoring/read-replication';
import { rangeOf } from '@/lib/model/monitoring/time-range';

const loadView = createLoader(HISTORY_VIEW);

/** Read once a request, for the title and the page. */
const openReplica = cache(async (sourceId: string, replicaId: string) => {
  const { store } = await requireAccess();
  const source = await orNotFound(readReplication(store, sourceId, { tables: false }));
  return { store, source, replica: source.replicas.find((one) => one.id === replicaId) ?? notFound() };
});

export async function generateMetadata({ params }: RouteProps<'sourceId' | 'replicaId'>): Promise<Metadata> {
  const { sourceId, replicaId } = await params;
  return { title: (await openReplica(sourceId, replicaId)).replica.name };
}

export default async function ReplicaPage({
  params,
  searchParams,
}: RouteProps<'sourceId' | 'replicaId'>): Promise<ReactNode> {
  const { sourceId, replicaId } = await params;
  const { store, source } = await openReplica(sourceId, replicaId);
  const range = rangeOf(await loadView(searchParams));
  const seeds = [
    seed(sourceReplicationQuery(sourceId), source),
    seed(replicaHistoryQuery(sourceId, replicaId, range), await readReplicaHistory(store, sourceId, replicaId, range)),
    ...(await alertingSeeds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <ReplicaScreen sourceId={sourceId} replicaId={replicaId} />
    </Prefetched>
  );
}
