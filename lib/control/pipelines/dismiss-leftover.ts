import { selectLeftoverClaims, settleLeftoverClaim, settleLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import type { Store } from '@/lib/store/store';

/** Gives up cleaning after a deleted pipeline, for a source that is gone for good. */
export async function dismissLeftover(store: Store, pipelineId: string): Promise<void> {
  await settleLeftoverSlots(store.db, pipelineId, null);
  for (const { id } of await selectLeftoverClaims(store.db, pipelineId)) await settleLeftoverClaim(store.db, id, null);
}
