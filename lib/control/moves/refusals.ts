import { deriveTableState } from '@/lib/model/pipelines/pipeline-state';
import { listNames } from '@/lib/model/tables/table-list';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { tableGroupsOf } from '@/lib/store/tables/tallies';
import { conflict, type ControlError } from '../control-error';
import { stateOf } from '../pipelines/summarize-pipelines';
import { pipelineFinished } from '../pipelines/with-pipeline';

export const notAMove = (): ControlError =>
  conflict(
    'not_a_move',
    'This pipeline keeps a reporting copy, which has no cutover.',
    'Create a pipeline with the purpose "move".',
  );

/** While the source may be read-only because of a cutover that is not done. */
export function whyBusy({ cutover }: PipelineRecord): ControlError | undefined {
  if (cutover?.state === 'running') {
    return conflict('cutover_running', 'A cutover is running.', 'Wait for it to end, or cancel it.');
  }
  if (!cutover?.needsThaw) return undefined;
  return conflict(
    'source_frozen',
    'The last cutover failed, and the source is still read-only.',
    'Wait until Tailrace has given it its writes back. Or run the SQL on the Cutover tab, and acknowledge that there.',
  );
}

export function refuseDuringCutover(pipeline: PipelineRecord): void {
  const refusal = pipeline.cutover?.state === 'running' && whyBusy(pipeline);
  if (refusal) throw refusal;
}

function whyTablesUnready(pipeline: PipelineRecord): ControlError | undefined {
  const groups = tableGroupsOf(pipeline);
  // A process that is starting reports no table yet, so what was last known of them counts.
  const paused = groups.filter(({ pauseWanted }) => pauseWanted);
  const failed = groups.filter((group) => deriveTableState('stopped', group) === 'error');
  const sentences = Object.entries({ paused, failing: failed }).flatMap(([word, some]) => {
    const count = some.reduce((total, group) => total + group.count, 0);
    const labels = some.flatMap((group) => group.labels);
    return count === 0 ? [] : `${listNames(labels, count)} ${count === 1 ? 'is' : 'are'} ${word}.`;
  });
  if (sentences.length === 0) return undefined;
  return conflict(
    'tables_not_live',
    `The new database would lack changes. ${sentences.join(' ')}`,
    'Resume the tables that are paused, and fix the cause of each failure.',
  );
}

/** Copies, lag and index builds are no reason, since the pipeline's process waits for them. */
export function whyNoCutover(pipeline: PipelineRecord): ControlError | undefined {
  if (pipeline.purpose !== 'move') return notAMove();
  if (pipeline.finishedAt) return pipelineFinished();
  const [state, busy] = [stateOf(pipeline), whyBusy(pipeline)];
  if (busy) return busy;
  const notRunning = (message: string, hint: string): ControlError => conflict('pipeline_not_running', message, hint);
  if (pipeline.wanted === 'stopped') return notRunning('The pipeline is stopped.', 'Start it, and let it catch up.');
  if (state === 'unknown') return notRunning('The pipeline is not reporting.', 'Check that a runner is up.');
  if (state !== 'failed') return whyTablesUnready(pipeline);
  const { summary = '', hint = 'Read its logs, and fix the cause.' } = pipeline.observed.failure ?? {};
  return notRunning(`The pipeline is failing. ${summary}`.trim(), hint);
}
