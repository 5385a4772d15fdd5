import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import type { ReactNode } from 'react';
import { requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { INGEST_FILTER, ingestQuery } from '@/components/monitoring/ingests/ingest-filter';
import { IngestsScreen } from '@/components/monitoring/ingests/ingests-screen';
import { ingestsQuery } from '@/lib/client/monitoring';
import { readIngestPage } from '@/lib/control/monitoring/list-ingests';

export const metadata: Metadata = { title: 'Ingests' };

const loadFilter = createLoader(INGEST_FILTER);

export default async function IngestsPage({ searchParams }: RouteProps): Promise<ReactNode> {
  const { store } = await requireAccess();
  const query = ingestQuery(await loadFilter(searchParams));
  return (
    <Prefetched seeds={[seed(ingestsQuery(query), await readIngestPage(store, query))]}>
      <IngestsScreen />
    </Prefetched>
  );
}
