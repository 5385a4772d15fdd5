import type { ReactNode } from 'react';
import { FailureDetails } from '@/components/notices/failure-details';
import { Sentence } from '@/components/notices/sentence';
import { ButtonLink } from '@/components/ui/button';
import { Notice } from '@/components/ui/notice';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import type { PipelineState } from '@/lib/model/states';
import { describeKeptWal } from '../table-details';

const HALTS: Partial<Record<PipelineState, { tone: 'neutral' | 'warning' | 'danger'; title: string; text: string }>> = {
  stopped: { tone: 'neutral', title: 'The pipeline is stopped', text: 'This table gets no changes until it starts.' },
  failed: { tone: 'danger', title: 'The pipeline is failing', text: 'This table gets no changes until it recovers.' },
  finished: { tone: 'neutral', title: 'The database has been moved', text: 'These figures end at the cutover.' },
  unknown: {
    tone: 'warning',
    title: 'The pipeline is not reporting',
    text: 'These are the last figures that it sent.',
  },
};

interface TableNoticesProps {
  table: PipelineTable;
  differs: boolean;
  pipelineState: PipelineState;
  pipelineHref: string;
  /** Why the pipeline is failing, or was left stopped. */
  pipelineCause?: string;
  /** The button that cures the table's error. */
  cure?: ReactNode;
}

/** Why the table may not equal its source. Goes inside a NoticeArea. */
export function TableNotices(props: TableNoticesProps): ReactNode {
  const { table, differs, pipelineState, pipelineHref, pipelineCause, cure } = props;
  const { error, state, isPaused, needsCopy, copy } = table;
  const [halt, keptWal] = [HALTS[pipelineState], describeKeptWal(table)];
  const toPipeline = (
    <ButtonLink size="sm" href={pipelineHref}>
      View pipeline
    </ButtonLink>
  );
  return (
    <>
      {error && (
        <Notice tone="danger" title={<Sentence text={error.summary} />} action={cure}>
          <FailureDetails failure={error} stopped={pipelineState === 'stopped'} paused={isPaused} />
          {state === 'error' && keptWal && <p>{keptWal}</p>}
        </Notice>
      )}
      {differs && (
        <Notice tone="danger" title="This table differs from the source">
          Verify data found that the destination does not hold what the source publishes.{' '}
          {needsCopy || copy
            ? 'Its repair or copy clears this.'
            : 'Find out whether anything else writes to the destination, then repair the table.'}
        </Notice>
      )}
      {halt && (
        <Notice tone={halt.tone} title={halt.title} action={toPipeline}>
          {pipelineCause && <Sentence text={`${pipelineCause} `} />}
          {halt.text}
        </Notice>
      )}
      {state === 'paused' && (
        <Notice tone="neutral" title="This table is paused">
          Its rows at the destination are not being updated. {keptWal}
        </Notice>
      )}
    </>
  );
}
