import { withoutSchemaPrefix } from '@/lib/model/pipelines/destinations-api';
import type { TableName } from '@/lib/model/tables/table-name';
import {
  verificationSummarySchema,
  type Verification,
  type VerificationQuery,
  type VerificationSummary,
} from '@/lib/model/verification/api';
import { whyNotVerifiable } from '@/lib/model/verification/labels';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectDifferentTables } from '@/lib/store/tables/tables';
import {
  beginVerification,
  endVerification,
  findRunningVerification,
  findVerification,
  selectVerifications,
  selectVerifiedTables,
  type VerificationRow,
} from '@/lib/store/verification/verifications';
import { currentActor, nothingChanged, recordChange } from '../audit/record-change';
import { conflict, found } from '../control-error';
import { refuseDuringCutover } from '../moves/refusals';
import { stateOf } from '../pipelines/summarize-pipelines';
import { withPipeline } from '../pipelines/with-pipeline';
import { toAnswer } from '../to-answer';
import { refuseUncomparable } from './refuse-uncomparable';

function summarize(row: VerificationRow): VerificationSummary {
  return toAnswer(verificationSummarySchema, { ...row, by: row.startedBy, startedBy: row.startedBy?.name ?? null });
}

/** Newest first. */
export async function listVerifications(store: Store, pipelineId: string): Promise<VerificationSummary[]> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  return (await selectVerifications(store.db, pipelineId)).map(summarize);
}

export async function readVerification(
  store: Store,
  pipelineId: string,
  id: string,
  query: VerificationQuery = {},
): Promise<Verification> {
  const row = found(await findVerification(store.db, pipelineId, id), 'verification');
  const { destination } = found(await findPipeline(store.db, pipelineId), 'pipeline');
  const search = withoutSchemaPrefix(destination, query.search);
  // Read second, so that one which says done has all of its tables.
  return {
    ...summarize(row),
    ...(await selectVerifiedTables(store.db, row, { ...query, search })),
  };
}

/** The tables that were last found to differ, and are not on their way to a new copy. */
export async function listDifferentTables(store: Store, pipelineId: string): Promise<TableName[]> {
  found(await findPipeline(store.db, pipelineId), 'pipeline');
  return selectDifferentTables(store.db, pipelineId);
}

/** While one is running, a second request gets that one. */
export function startVerification(store: Store, pipelineId: string): Promise<VerificationSummary> {
  return withPipeline(store, pipelineId, async (tx, pipeline) => {
    refuseUncomparable(pipeline);
    const running = await findRunningVerification(tx, pipelineId);
    if (running) {
      nothingChanged();
      return summarize(running);
    }
    refuseDuringCutover(pipeline);
    const refusal = whyNotVerifiable(pipeline.wanted === 'stopped' ? 'stopped' : stateOf(pipeline));
    if (refusal) {
      throw conflict('pipeline_not_running', refusal, 'Its process brings both sides to the same WAL position.');
    }
    const id = await beginVerification(tx, pipelineId, currentActor());
    await recordChange(tx, { subject: pipeline, summary: 'Started a verification.', after: { verificationId: id } });
    return summarize(found(await findVerification(tx, pipelineId, id), 'verification'));
  });
}

/** One that has ended stays as it is. */
export function cancelVerification(store: Store, pipelineId: string, id: string): Promise<VerificationSummary> {
  return withPipeline(store, pipelineId, async (tx, pipeline) => {
    if (found(await findVerification(tx, pipelineId, id), 'verification').state === 'running') {
      const entry = { actor: currentActor(), summary: 'Cancelled the verification.' };
      await endVerification(tx, pipelineId, { state: 'cancelled', error: null }, entry);
      await recordChange(tx, { subject: pipeline, summary: entry.summary, before: { verificationId: id } });
    } else nothingChanged();
    return summarize(found(await findVerification(tx, pipelineId, id), 'verification'));
  });
}
