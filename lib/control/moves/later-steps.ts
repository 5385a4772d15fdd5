import { destinationAdmin } from '@/lib/destinations/registry';
import { CUTOVER_STEP_LABELS, laterStepDue, type CutoverStep } from '@/lib/model/moves/cutover';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import { changeCutover, type CutoverRow } from '@/lib/store/moves/cutovers';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { leaveSlots } from '@/lib/store/pipelines/leftovers';
import { lockPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';

interface DoneCutover {
  pipeline: PipelineRecord;
  source: SourceRow;
  cutover: CutoverRow;
}

/**
 * One attempt at the next of the steps that follow `done`. Returns whether it worked, and undefined if none is left.
 * The slots go only once the destination has shut the pipeline out, or a process that is still alive somewhere could
 * take them for lost, and repair the new database from the old one.
 */
export async function attemptLaterStep(
  store: Store,
  { pipeline, source, cutover }: DoneCutover,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const name = laterStepDue(cutover.steps);
  if (!name) return undefined;
  const startedAt = new Date();
  const stepsWith = (state: CutoverStep['state'], detail: string | null): CutoverStep[] => {
    const durationMs = state === 'running' ? null : Date.now() - startedAt.getTime();
    const step = { name, state, startedAt: startedAt.toISOString(), durationMs, detail };
    return cutover.steps.map((other) => (other.name === name ? step : other));
  };
  await changeCutover(store.db, cutover.id, { steps: stepsWith('running', null) });
  let detail: string | null;
  try {
    const admin = destinationAdmin(unsealDestination(store, pipeline));
    detail = (await admin.finishMove?.(pipeline.id, name, signal)) ?? null;
  } catch (thrown) {
    if (signal.aborted) return false;
    const error = diagnose(thrown, 'destination').diagnosis;
    await store.transaction(async (tx) => {
      if (!(await lockPipeline(tx, pipeline.id))) return;
      await changeCutover(tx, cutover.id, { steps: stepsWith('failed', error.summary), error });
      if (error.summary === cutover.error?.summary) return;
      const summary = `The step "${CUTOVER_STEP_LABELS[name]}" failed, and will be tried again. ${error.summary}`;
      await recordActivity(tx, pipeline.id, { kind: 'error', summary });
    });
    return false;
  }
  await store.transaction(async (tx) => {
    if (!(await lockPipeline(tx, pipeline.id))) return;
    await changeCutover(tx, cutover.id, { steps: stepsWith('done', detail), error: null });
    if (name === 'end_replication') await leaveSlots(tx, pipeline, source, [mainSlotName(pipeline.id)]);
    const summary = `Completed the step "${CUTOVER_STEP_LABELS[name]}". ${detail ?? ''}`.trim();
    await recordActivity(tx, pipeline.id, { kind: 'event', summary });
  });
  return true;
}
