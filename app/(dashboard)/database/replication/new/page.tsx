import type { Metadata } from 'next';
import type { SearchParams } from 'nuqs/server';
import type { ReactNode } from 'react';
import { requireAccess } from '@/app/page-access';
import { NewPipelineScreen } from '@/components/pipeline-form/new-pipeline-screen';
import { Prefetched, seed } from '@/lib/client/prefetched';
import { sourcesQuery } from '@/lib/client/queries';
import { listSources } from '@/lib/control/list-sources';

export const metadata: Metadata = { title: 'New pipeline' };

export default async function NewPipelinePage(props: { searchParams: Promise<SearchParams> }): Promise<ReactNode> {
  const { store } = await requireAccess();
  const { source: wantedId } = await props.searchParams;
  const sources = await listSources(store);
  const chosen = sources.length === 1 ? sources[0] : sources.find(({ id }) => id === wantedId);
  return (
    <Prefetched seeds={[seed(sourcesQuery(), sources)]}>
      <NewPipelineScreen sourceId={chosen?.id ?? ''} />
    </Prefetched>
  );
}
