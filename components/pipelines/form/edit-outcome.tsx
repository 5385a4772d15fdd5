import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import { listLabels, type Change } from '@/lib/model/pipelines/edit';
import type { PipelineState } from '@/lib/model/states';

/** What applying the form does to the pipeline's process. */
type Outcome = 'goesOn' | 'restarts' | 'staysStopped';

export const APPLY_LABELS: Record<Outcome, string> = {
  goesOn: 'Apply changes',
  restarts: 'Apply and restart pipeline',
  staysStopped: 'Apply without starting',
};

export function outcomeOf(state: PipelineState, changes: Change[]): Outcome {
  if (state === 'stopped' || state === 'stopping') return 'staysStopped';
  return state === 'failed' || changes.some(({ needsRestart }) => needsRestart) ? 'restarts' : 'goesOn';
}

export function EditOutcome({ outcome, changes }: { outcome: Outcome; changes: Change[] }): ReactNode {
  if (outcome === 'staysStopped') {
    return (
      <Notice role="status" tone="neutral" title="The pipeline is stopped">
        You can apply changes and leave it stopped. They take effect when it is started.
      </Notice>
    );
  }
  if (outcome === 'restarts') {
    const causes = listLabels(changes.filter(({ needsRestart }) => needsRestart));
    return (
      <Notice role="status" tone="neutral" title="The pipeline will restart">
        {causes
          ? `It needs a new process for: ${causes}. Replication pauses for a moment, and an unfinished copy of a table with no key starts over.`
          : 'It has failed, so applying tries again at once, even if you change nothing.'}
      </Notice>
    );
  }
  return (
    changes.length > 0 && (
      <Notice role="status" tone="neutral" title="The pipeline will not restart">
        Streaming, copies and repairs go on while this changes: {listLabels(changes)}.
      </Notice>
    )
  );
}
