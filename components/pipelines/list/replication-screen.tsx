'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { PagingNotices } from '@/components/alerts/paging-notices';
import { DiagramSection } from '@/components/monitoring/diagram/diagram-section';
import { ManualSection } from '@/components/monitoring/replication/manual-section';
import { ReplicasSection } from '@/components/monitoring/replication/replicas-section';
import { BlindSpotNotices } from '@/components/monitoring/replication/source-notices';
import { SampleStatus } from '@/components/sample/sample-status';
import { NoticeArea, Page, PageHeader } from '@/components/shell/page-layout';
import { RestingNotice } from '@/components/sources/source-sampling';
import { StaleNotice } from '@/components/status/stale-notice';
import { replicationQuery } from '@/lib/client/monitoring';
import { attentionQuery, pipelinesQuery } from '@/lib/client/pipelines';
import { sourcesQuery } from '@/lib/client/sources';
import { AttentionNotices } from './attention-notices';
import { FirstRun } from './first-run';
import { NoPipelines } from './no-pipelines';
import { PipelinesSection } from './pipelines-section';

export function ReplicationScreen(): ReactNode {
  const list = useQuery(pipelinesQuery());
  const pipelines = list.data ?? [];
  const attention = useQuery(attentionQuery());
  const { data: sources = [] } = useQuery(sourcesQuery());
  const replication = useQuery(replicationQuery());
  const watched = replication.data ?? [];
  const ownSources = sources.filter((source) => !source.isSample);
  const isFirstRun = pipelines.length === 0 && ownSources.length === 0;
  return (
    <Page readAtMs={replication.dataUpdatedAt}>
      <PageHeader title="Replication" description="Keep other databases in step with your Postgres." />
      <NoticeArea>
        <StaleNotice query={[list, attention, replication].find(({ error }) => error) ?? list} />
        {attention.data && <AttentionNotices attention={attention.data} sources={sources} pipelines={pipelines} />}
        <PagingNotices of={pipelines} />
        {watched.map((source) => (
          <BlindSpotNotices key={source.sourceId} source={source} named />
        ))}
        {sources.map((source) => (
          <RestingNotice key={source.id} source={source} />
        ))}
        <SampleStatus />
      </NoticeArea>
      {isFirstRun ? (
        <FirstRun />
      ) : (
        <>
          {pipelines.length > 0 ? <PipelinesSection pipelines={pipelines} /> : <NoPipelines sources={ownSources} />}
          <ReplicasSection sources={watched} />
          <ManualSection sources={watched} />
          <DiagramSection sources={watched} pipelines={pipelines} />
        </>
      )}
    </Page>
  );
}
