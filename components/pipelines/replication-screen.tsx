'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { NoticeArea } from '@/components/notices/notice-area';
import { SampleStatus } from '@/components/sample/sample-status';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { StaleNotice } from '@/components/status/stale-notice';
import { attentionQuery, pipelinesQuery, sourcesQuery } from '@/lib/client/queries';
import { AttentionNotices } from './attention-notices';
import { FirstRun } from './first-run';
import { PipelinesSection } from './pipelines-section';

export function ReplicationScreen(): ReactNode {
  const list = useQuery(pipelinesQuery());
  const pipelines = list.data ?? [];
  const attention = useQuery(attentionQuery());
  const { data: sources = [] } = useQuery(sourcesQuery());
  return (
    <Page>
      <PageHeader title="Replication" description="Keep other databases in step with your Postgres." />
      <NoticeArea>
        <StaleNotice query={attention.error && !list.error ? attention : list} />
        {attention.data && <AttentionNotices attention={attention.data} sources={sources} pipelines={pipelines} />}
        <SampleStatus />
      </NoticeArea>
      {pipelines.length > 0 ? (
        <PipelinesSection pipelines={pipelines} />
      ) : (
        <FirstRun sources={sources.filter((source) => !source.isSample)} />
      )}
    </Page>
  );
}
