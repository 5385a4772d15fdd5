import type { Metadata } from 'next';
import { notFound } from 'next/navigation';
import { createLoader } from 'nuqs/server';
import { cache, type ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { HISTORY_VIEW } from '@/components/monitoring/range-view';
import { SlotScreen } from '@/components/monitoring/replication/slot-screen';
import { slotHistoryQuery, sourceReplicationQuery } from '@/lib/client/monitoring';
import { readSlotHistory } from '@/lib/control/monitoring/read-history';
import { readReplication } from '@/lib/control/monitoring/read-replication';
import { rangeOf } from '@/lib/model/monitoring/time-range';

const loadView = createLoader(HISTORY_VIEW);

/** Read once a request, for the title and the page. */
const openSlot = cache(async (sourceId: string, name: string) => {
  const { store } = await requireAccess();
  const source = await orNotFound(readReplication(store, sourceId, { tables: false }));
  return { store, source, slot: source.slots.find((one) => one.name === name) ?? notFound() };
});

export async function generateMetadata({ params }: RouteProps<'sourceId' | 'name'>): Promise<Metadata> {
  const { sourceId, name } = await params;
  return { title: (await openSlot(sourceId, name)).slot.name };
}

export default async function SlotPage({ params, searchParams }: RouteProps<'sourceId' | 'name'>): Promise<ReactNode> {
  const { sourceId, name } = await params;
  const { store, source } = await openSlot(sourceId, name);
  const range = rangeOf(await loadView(searchParams));
  const seeds = [
    seed(sourceReplicationQuery(sourceId), source),
    seed(slotHistoryQuery(sourceId, name, range), await readSlotHistory(store, sourceId, name, range)),
    ...(await alertingSeeds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <SlotScreen sourceId={sourceId} name={name} />
    </Prefetched>
  );
}
