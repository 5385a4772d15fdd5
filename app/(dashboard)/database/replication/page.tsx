import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { alertingSeeds } from '@/app/alerting-seeds';
import { requireAccess } from '@/app/page-access';
import { Prefetched, seed } from '@/app/prefetched';
import { ReplicationScreen } from '@/components/pipelines/list/replication-screen';
import { replicationQuery } from '@/lib/client/monitoring';
import { attentionQuery, pipelinesQuery } from '@/lib/client/pipelines';
import { sampleQuery } from '@/lib/client/sample';
import { sourcesQuery } from '@/lib/client/sources';
import { readAttention } from '@/lib/control/monitoring/read-attention';
import { listReplication } from '@/lib/control/monitoring/read-replication';
import { listPipelines } from '@/lib/control/pipelines/read-pipelines';
import { readSample } from '@/lib/control/sample/manage-sample';
import { listSources } from '@/lib/control/sources/read-sources';

export const metadata: Metadata = { title: 'Replication' };

export default async function ReplicationPage(): Promise<ReactNode> {
  const { store } = await requireAccess();
  const [pipelines, attention, sources, sample, replication, alerting] = await Promise.all([
    listPipelines(store),
    readAttention(store),
    listSources(store),
    readSample(store),
    listReplication(store),
    alertingSeeds(store),
  ]);
  const seeds = [
    seed(pipelinesQuery(), pipelines),
    seed(attentionQuery(), attention),
    seed(sourcesQuery(), sources),
    seed(sampleQuery(), sample),
    seed(replicationQuery(), replication),
    ...alerting,
  ];
  return (
    <Prefetched seeds={seeds}>
      <ReplicationScreen />
    </Prefetched>
  );
}
