import type { Metadata } from 'next';
import { createLoader } from 'nuqs/server';
import { cache, type ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { orNotFound, requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { IncidentScreen } from '@/components/incidents/incident-screen';
import { INCIDENT_VIEW, zoomOf } from '@/components/incidents/incident-view';
import { incidentQuery } from '@/lib/client/incidents';
import { readIncident } from '@/lib/control/incidents/read-incidents';

const loadView = createLoader(INCIDENT_VIEW);

/** Read once a request, for the title and the page. */
const openIncident = cache(async (id: string, from?: string, to?: string) => {
  const { store } = await requireAccess();
  return orNotFound(readIncident(store, id, { from, to }));
});

export async function generateMetadata({ params, searchParams }: RouteProps<'id'>): Promise<Metadata> {
  const { from, to } = zoomOf(await loadView(searchParams));
  return { title: `Incident: ${(await openIncident((await params).id, from, to)).title}` };
}

export default async function IncidentPage({ params, searchParams }: RouteProps<'id'>): Promise<ReactNode> {
  const [{ id }, zoom] = [await params, zoomOf(await loadView(searchParams))];
  const { store } = await requireAccess();
  const seeds = [
    seed(incidentQuery(id, zoom), await openIncident(id, zoom.from, zoom.to)),
    ...(await alertingSeeds(store)),
  ];
  return (
    <Prefetched seeds={seeds}>
      <IncidentScreen id={id} />
    </Prefetched>
  );
}
