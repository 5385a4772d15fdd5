'use client';

import { useQuery } from '@tanstack/react-query';
import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/dead-end';
import { NoticeArea, Page, PageHeader } from '@/components/shell/page-layout';
import { editSourcePath, ROOT_CRUMB } from '@/components/shell/paths';
import { StaleNotice } from '@/components/status/stale-notice';
import { Tag } from '@/components/ui/badge';
import { ButtonLink } from '@/components/ui/button';
import { useRoleReason } from '@/lib/client/actor';
import { sourceReplicationQuery } from '@/lib/client/monitoring';
import { eachCauseOnce } from '@/lib/model/monitoring/advice/assessment';
import { ManualSection } from './manual-section';
import { ReplicasSection } from './replicas-section';
import { ServerSettings } from './server-settings';
import { ServerTiles, UpstreamTiles } from './server-tiles';
import { SourceNotices } from './source-notices';

export function SourceScreen({ sourceId }: { sourceId: string }): ReactNode {
  const replication = useQuery(sourceReplicationQuery(sourceId, { tables: true }));
  const needsAdmin = useRoleReason('admin');
  const source = replication.data;
  if (!source || replication.error?.status === 404) return <NotFound what="Source" />;
  const { server } = source;
  return (
    <Page readAtMs={replication.dataUpdatedAt}>
      <PageHeader
        breadcrumbs={[ROOT_CRUMB]}
        title={source.sourceName}
        status={server && <Tag>{server.upstream ? 'Standby' : 'Primary'}</Tag>}
        description={
          <span className="wrap-anywhere">
            Database <span className="font-mono text-xs">{source.database}</span>
            {server && ` on Postgres ${server.version.replace(/ .*/, '')}`}
          </span>
        }
        actions={
          <ButtonLink href={editSourcePath(sourceId)} icon={<Pencil />} disabledReason={needsAdmin}>
            Edit source
          </ButtonLink>
        }
      />
      <NoticeArea>
        <StaleNotice query={replication} />
        <SourceNotices
          source={source}
          findings={eachCauseOnce([source, ...source.replicas, ...source.slots].flatMap(({ findings }) => findings))}
        />
      </NoticeArea>
      {server && (
        <div className="flex flex-col gap-3">
          {server.upstream && <UpstreamTiles upstream={server.upstream} />}
          <ServerTiles server={server} />
        </div>
      )}
      <ReplicasSection sources={[source]} />
      <ManualSection sources={[source]} />
      {server && <ServerSettings settings={server.settings} />}
    </Page>
  );
}
