import type { ReactNode } from 'react';
import { PagingNotices } from '@/components/alerts/paging-notices';
import { SilenceUnreachableButton } from '@/components/alerts/silence-buttons';
import { UnreachableNotice } from '@/components/notices/failure-details';
import { FindingNotice } from '@/components/notices/finding-notice';
import { Sentence } from '@/components/notices/sentence';
import { editSourcePath } from '@/components/shell/paths';
import { ButtonLink } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import type { MissingGrant, SourceReplication } from '@/lib/model/monitoring/api';
import { findingKey } from '@/lib/model/monitoring/finding-identity';
import type { Finding } from '@/lib/model/pipelines/api';

/** A grant is worth asking for only where something is hidden for want of it. */
function hidesSomething({ code }: MissingGrant, { replicas, slots }: SourceReplication): boolean {
  return code !== 'pg_monitor' || [...replicas, ...slots].some(({ connected }) => connected);
}

/** What keeps some of a reachable source's figures from being read. */
export function BlindSpotNotices({ source, named }: { source: SourceReplication; named?: boolean }): ReactNode {
  const grants = source.missingGrants.filter((grant) => hidesSomething(grant, source));
  const subject = named ? source.sourceName : undefined;
  return (
    <>
      {grants.length > 0 && (
        <Notice tone="neutral" title="Some figures need a grant" subject={subject}>
          <p>
            <Sentence text={grants.map(({ message }) => message).join(' ')} />
          </p>
          <CodeBlock
            code={grants.map(({ sql }) => sql).join('\n')}
            copyLabel="Copy SQL"
            className="bg-surface mt-2 max-w-xl"
          />
        </Notice>
      )}
      {source.consumersError && (
        <Notice tone="warning" title="Subscriptions and etl table states cannot be read" subject={subject}>
          {source.consumersError} This page keeps trying.
        </Notice>
      )}
    </>
  );
}

/** For the page of a source, or of one of its slots or replicas. */
export function SourceNotices({ source, findings }: { source: SourceReplication; findings: Finding[] }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const edit = (
    <ButtonLink size="sm" disabledReason={needsAdmin} href={editSourcePath(source.sourceId)}>
      Edit source
    </ButtonLink>
  );
  return (
    <>
      {source.error && (
        <UnreachableNotice
          error={source.error}
          action={
            <>
              {edit}
              <SilenceUnreachableButton sourceId={source.sourceId} />
            </>
          }
        />
      )}
      {findings.map((finding) => (
        <FindingNotice key={findingKey(finding)} finding={finding} />
      ))}
      <PagingNotices of={{ pipelineId: null, sourceId: source.sourceId }} />
      <BlindSpotNotices source={source} />
    </>
  );
}
