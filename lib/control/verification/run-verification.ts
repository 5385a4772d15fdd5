import type { VerificationSummary } from '@/lib/model/verification/api';
import { whyNotVerifiable } from '@/lib/model/verification/labels';
import type { Store } from '@/lib/store/store';
import {
  beginVerification,
  endVerification,
  findRunningVerification,
  findVerification,
} from '@/lib/store/verification/verifications';
import { conflict, found } from '../control-error';
import { stateOf } from '../pipelines/summarize-pipelines';
import { withPipeline } from '../pipelines/with-pipeline';
import { summarizeVerification } from './read-verifications';

/** While one is running, a second request gets that one. */
export function startVerification(store: Store, actor: string, pipelineId: string): Promise<VerificationSummary> {
  return withPipeline(store, pipelineId, async (tx, pipeline) => {
    const running = await findRunningVerification(tx, pipelineId);
    if (running) return summarizeVerification(running);
    const refusal = whyNotVerifiable(pipeline.wanted === 'stopped' ? 'stopped' : stateOf(pipeline));
    if (refusal) {
      throw conflict('pipeline_not_running', refusal, 'Its process brings both sides to the same WAL position.');
    }
    const id = await beginVerification(tx, pipelineId, actor);
    return summarizeVerification(found(await findVerification(tx, pipelineId, id), 'verification'));
  });
}

/** One that has ended stays as it is. */
export function cancelVerification(
  store: Store,
  actor: string,
  pipelineId: string,
  id: string,
): Promise<VerificationSummary> {
  return withPipeline(store, pipelineId, async (tx) => {
    if (found(await findVerification(tx, pipelineId, id), 'verification').state === 'running') {
      const entry = { actor, summary: 'Cancelled the verification.' };
      await endVerification(tx, pipelineId, { state: 'cancelled', error: null }, entry);
    }
    return summarizeVerification(found(await findVerification(tx, pipelineId, id), 'verification'));
  });
}
