import type { Cutover, CutoverChecklist } from '@/lib/model/moves/api';
import { CUTOVER_FAILURES } from '@/lib/model/moves/failures';
import { readWriteCounts } from '@/lib/postgres/freeze';
import { beginCutover, changeCutover, failCutover } from '@/lib/store/moves/cutovers';
import { findSchemaStatus } from '@/lib/store/moves/schema-statuses';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Queries, Store } from '@/lib/store/store';
import { wakeRunners } from '@/lib/store/wake-runners';
import { currentActor, nothingChanged, recordChange, recordPipelineChange } from '../audit/record-change';
import { conflict, found } from '../control-error';
import { observePipeline } from '../pipelines/observe-pipeline';
import { summarizePipeline } from '../pipelines/read-pipelines';
import { withAnyPipeline } from '../pipelines/with-pipeline';
import { listVerifications } from '../verification/manage-verifications';
import { describeCutover } from './describe-cutover';
import { withOldDatabase } from './old-database';
import { leftBehindLately, leftBehindNow, whyLeftBehind } from './read-left-behind';
import { notAMove, whyNoCutover } from './refusals';

export async function readCutover(db: Queries, pipelineId: string): Promise<Cutover> {
  const pipeline = found(await findPipeline(db, pipelineId), 'pipeline');
  const source = found(await findSource(db, pipeline.sourceId), 'pipeline');
  return found(describeCutover(pipeline, source) ?? undefined, 'cutover');
}

export async function readCutoverChecklist(store: Store, pipelineId: string): Promise<CutoverChecklist> {
  const observed = await observePipeline(store, pipelineId);
  const { pipeline, observation } = observed;
  if (pipeline.purpose !== 'move') throw notAMove();
  const [{ tableCounts, caughtUp, slot, observedAt }, verifications, schema, leftBehind] = await Promise.all([
    summarizePipeline(store, observed),
    listVerifications(store, pipelineId),
    findSchemaStatus(store.db, pipelineId),
    leftBehindLately(store, pipeline),
  ]);
  return {
    refusal: (whyNoCutover(pipeline) ?? whyLeftBehind(leftBehind))?.body ?? null,
    tableCounts,
    caughtUp,
    lagMs: slot.lagMs,
    waitingToSyncBytes: slot.waitingToSyncBytes,
    verification: verifications.find(({ state }) => state === 'done') ?? null,
    schema,
    leftBehind,
    cutover: describeCutover(pipeline, observation.source),
    observedAt,
  };
}

/** While one is running, a second request gets that one. It can give the consent to freeze, but not take it back. */
export async function startCutover(store: Store, pipelineId: string, freezeSource: boolean): Promise<Cutover> {
  const before = found(await findPipeline(store.db, pipelineId), 'pipeline');
  const earlyRefusal = whyNoCutover(before);
  const leftBehind = earlyRefusal ? null : await leftBehindNow(store, pipelineId);
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const { cutover } = pipeline;
    if (cutover?.state !== 'running') {
      const refusal = whyNoCutover(pipeline) ?? earlyRefusal ?? whyLeftBehind(leftBehind);
      if (refusal) throw refusal;
      await beginCutover(tx, { pipelineId, freezeSource, startedBy: currentActor() });
      const summary = `Started a cutover that ${freezeSource ? 'makes the source read-only' : 'waits for the writers to stop'}.`;
      await recordPipelineChange(tx, pipeline, { kind: 'change', summary, after: { freezeSource } });
    } else if (freezeSource && !cutover.freezeSource) {
      await changeCutover(tx, cutover.id, { freezeSource });
      await wakeRunners(tx);
      await recordPipelineChange(tx, pipeline, {
        kind: 'change',
        summary: 'Let the running cutover make the source read-only.',
        before: { freezeSource: false },
        after: { freezeSource },
      });
    } else nothingChanged();
    return readCutover(tx, pipelineId);
  });
}

/** One that has failed stays as it is. */
export function cancelCutover(store: Store, pipelineId: string): Promise<Cutover> {
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const { id, state } = found(pipeline.cutover ?? undefined, 'cutover');
    if (state === 'done') {
      const hint = 'The application may be using the new database already.';
      throw conflict('pipeline_finished', 'The cutover is done, so it can no longer be cancelled.', hint);
    }
    if (state === 'running') {
      await failCutover(tx, pipelineId, CUTOVER_FAILURES.cancelled, currentActor());
      await recordChange(tx, { subject: pipeline, summary: 'Cancelled the cutover.', before: { cutoverId: id } });
    } else nothingChanged();
    return readCutover(tx, pipelineId);
  });
}

/** Ends the finding about late writes, or about a source that Tailrace could not make writable and now leaves alone. */
export async function acknowledgeCutover(store: Store, pipelineId: string): Promise<Cutover> {
  const before = found(await findPipeline(store.db, pipelineId), 'pipeline');
  const source = found(await findSource(store.db, before.sourceId), 'pipeline');
  // If the old database is off, the watch begins anew from its next reading.
  const writeCounts = before.cutover?.lateWrites
    ? await withOldDatabase(store, source, readWriteCounts).catch(() => null)
    : undefined;
  return withAnyPipeline(store, pipelineId, async (tx, pipeline) => {
    const { id, lateWrites, needsThaw, thawError } = found(pipeline.cutover ?? undefined, 'cutover');
    if (lateWrites && writeCounts !== undefined) {
      await changeCutover(tx, id, { lateWrites: null, writeCounts });
      const summary = 'Acknowledged the writes to the old database.';
      await recordPipelineChange(tx, pipeline, { kind: 'change', summary, before: { lateWrites } });
    } else if (needsThaw && thawError) {
      await changeCutover(tx, id, { needsThaw: false, thawError: null });
      const summary = 'Took on giving the source its writes back, which Tailrace no longer tries.';
      await recordPipelineChange(tx, pipeline, { kind: 'change', summary });
    } else nothingChanged();
    return readCutover(tx, pipelineId);
  });
}
