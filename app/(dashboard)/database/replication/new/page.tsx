import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { requireAccess, type RouteProps } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { AdminsOnly } from '@/components/access/admins-only';
import { NewPipelineScreen } from '@/components/pipelines/form/new-pipeline-screen';
import { sourcesQuery } from '@/lib/client/sources';
import { listSources } from '@/lib/control/sources/read-sources';
import { hasRole } from '@/lib/model/access/roles';

export const metadata: Metadata = { title: 'New pipeline' };

export default async function NewPipelinePage(props: RouteProps): Promise<ReactNode> {
  const { store, actor } = await requireAccess();
  if (!hasRole(actor, 'admin')) return <AdminsOnly actor={actor} deed="create a pipeline" />;
  const { source: wantedId } = await props.searchParams;
  const sources = await listSources(store);
  const chosen = sources.length === 1 ? sources[0] : sources.find(({ id }) => id === wantedId);
  return (
    <Prefetched seeds={[seed(sourcesQuery(), sources)]}>
      <NewPipelineScreen sourceId={chosen?.id ?? ''} />
    </Prefetched>
  );
}
