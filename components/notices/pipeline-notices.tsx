import type { ReactNode } from 'react';
import { NoticeArea } from '@/components/shell/page-layout';
import { Notice } from '@/components/ui/notice';
import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';
import { FailureDetails } from './failure-details';
import { FindingNotice, findingOfError, noticeKey, withoutTitle } from './finding-notice';
import { Sentence } from './sentence';

interface PipelineNoticesProps {
  pipeline: Pick<PipelineSummary, 'state' | 'error' | 'findings'>;
  /** The buttons for a notice, by its finding's code. A read-only page has none. */
  actionFor?: (code: string, finding?: Finding) => ReactNode;
  /** The page's own notices, which come first. */
  children?: ReactNode;
  /** Those that follow the findings. */
  last?: ReactNode;
}

export function PipelineNotices({ pipeline, actionFor, children, last }: PipelineNoticesProps): ReactNode {
  const { state, error, findings } = pipeline;
  const ofError = findingOfError(pipeline);
  const hint = ofError?.code === 'pipeline_failed' ? ofError.nextStep : error?.hint;
  const errorDetails = error && (
    <>
      <p>
        <Sentence text={withoutTitle(error.summary, ofError)} />
      </p>
      <FailureDetails failure={{ ...error, hint }} stopped={state === 'stopped'} />
    </>
  );
  return (
    <NoticeArea>
      {children}
      {findings.map((finding) => (
        <FindingNotice key={noticeKey(finding)} finding={finding} action={actionFor?.(finding.code, finding)}>
          {finding === ofError ? errorDetails : null}
        </FindingNotice>
      ))}
      {error && !ofError && (
        <Notice tone="danger" title="The pipeline is failing" action={actionFor?.('pipeline_failed')}>
          {errorDetails}
        </Notice>
      )}
      {last}
    </NoticeArea>
  );
}
