import type { VerificationSummary } from '@/lib/model/api/verification';
import type { Store } from '@/lib/store/store';
import { endVerification, findVerification } from '@/lib/store/verifications';
import { found } from './control-error';
import { summarizeVerification } from './read-verifications';
import { withPipeline } from './with-pipeline';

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
