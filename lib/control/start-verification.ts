import type { VerificationSummary } from '@/lib/model/api/verification';
import { whyNotVerifiable } from '@/lib/model/verification-labels';
import type { Store } from '@/lib/store/store';
import { beginVerification, findRunningVerification, findVerification } from '@/lib/store/verifications';
import { conflict, found } from './control-error';
import { summarizeVerification } from './read-verifications';
import { stateOf } from './summarize-pipelines';
import { withPipeline } from './with-pipeline';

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
