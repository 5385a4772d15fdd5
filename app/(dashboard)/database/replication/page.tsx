import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { requireAccess } from '@/app/page-access';
import { ReplicationScreen } from '@/components/pipelines/replication-screen';
import { Prefetched, seed } from '@/lib/client/prefetched';
import { attentionQuery, pipelinesQuery, sampleQuery, sourcesQuery } from '@/lib/client/queries';
import { listPipelines } from '@/lib/control/list-pipelines';
import { listSources } from '@/lib/control/list-sources';
import { readAttention } from '@/lib/control/read-attention';
import { readSample } from '@/lib/control/read-sample';

export const metadata: Metadata = { title: 'Replication' };

export default async function ReplicationPage(): Promise<ReactNode> {
  const { store } = await requireAccess();
  const [pipelines, attention, sources, sample] = await Promise.all([
    listPipelines(store),
    readAttention(store),
    listSources(store),
    readSample(store),
  ]);
  const seeds = [
    seed(pipelinesQuery(), pipelines),
    seed(attentionQuery(), attention),
    seed(sourcesQuery(), sources),
    seed(sampleQuery(), sample),
  ];
  return (
    <Prefetched seeds={seeds}>
      <ReplicationScreen />
    </Prefetched>
  );
}
