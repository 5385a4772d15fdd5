import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import type { Failure } from '@/lib/model/failure';
import type { PipelineState } from '@/lib/model/states';
import { FailureDetails } from './failure-details';
import { findingKey, FindingNotice } from './finding-notice';
import { NoticeArea } from './notice-area';

interface PipelineNoticesProps {
  pipeline: Pick<PipelineSummary, 'state' | 'error' | 'findings'>;
  /** The buttons for a notice, by its finding's code. A read-only page has none. */
  actionFor?: (code: string) => ReactNode;
  /** The page's own notices, which come first. */
  children?: ReactNode;
}

function failureTitle({ code, step }: Failure, state: PipelineState): string {
  if (code === 'slot_lost') return 'The replication slot is lost';
  if (state === 'stopped') return 'The pipeline was stopped after repeated failures';
  return step === 'bookkeeping' && state === 'running' ? 'A background check is failing' : 'The pipeline has failed';
}

export function PipelineNotices({ pipeline, actionFor, children }: PipelineNoticesProps): ReactNode {
  const { state, error, findings } = pipeline;
  // The error says all that its finding does, and also when the next retry comes.
  const errorCode = error && (error.code === 'slot_lost' ? 'slot_lost' : 'pipeline_failed');
  return (
    <NoticeArea>
      {children}
      {error && errorCode && (
        <Notice
          tone={state === 'running' ? 'warning' : 'danger'}
          title={failureTitle(error, state)}
          action={actionFor?.(errorCode)}
        >
          <p>{error.summary}</p>
          <FailureDetails failure={error} stopped={state === 'stopped'} />
        </Notice>
      )}
      {findings
        .filter(({ code }) => code !== errorCode)
        .map((finding) => (
          <FindingNotice key={findingKey(finding)} finding={finding} action={actionFor?.(finding.code)} />
        ))}
    </NoticeArea>
  );
}
