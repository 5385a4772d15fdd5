import { setTimeout as sleep } from 'node:timers/promises';
import { CUTOVER_STEP_LABELS, laterStepDue, type CutoverStepName } from '@/lib/model/moves/cutover';
import { findPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { conflict } from '../control-error';
import { whyBusy } from './refusals';

const WAIT_MS = 5000;
const POLL_MS = 50;

/** One that is failing does not count, since the operator has been told, and it might never end. */
function stepUnderWay(pipeline: PipelineRecord | undefined): CutoverStepName | undefined {
  const cutover = pipeline?.cutover;
  return cutover?.state === 'done' && !cutover.error ? laterStepDue(cutover.steps) : undefined;
}

/** They usually end within moments, so a script may delete the pipeline as soon as it reads `done`. */
export async function untilLaterStepsEnd(store: Store, id: string): Promise<void> {
  const deadlineMs = Date.now() + WAIT_MS;
  while (stepUnderWay(await findPipeline(store.db, id)) && Date.now() < deadlineMs) await sleep(POLL_MS);
}

/** Without its pipeline, nothing would thaw the source or complete the new database. */
export function refuseToDelete(pipeline: PipelineRecord): void {
  const [busy, step] = [whyBusy(pipeline), stepUnderWay(pipeline)];
  if (busy) throw busy;
  if (!step) return;
  const message = `The cutover is done, but its step "${CUTOVER_STEP_LABELS[step]}" is not complete.`;
  throw conflict('cutover_running', message, 'Delete the pipeline once the last step has ended.');
}
