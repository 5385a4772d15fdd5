import { recordActivity } from '@/lib/store/activity';
import { markShareConfirmed, selectShares } from '@/lib/store/shares';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { withPipeline } from './with-pipeline';

export function confirmShare(store: Store, actor: string, pipelineId: string, shareId: string): Promise<void> {
  return withPipeline(store, pipelineId, async (tx) => {
    const share = (await selectShares(tx, pipelineId)).find(({ id }) => id === shareId);
    if (!found(share, 'support link').needsConfirmation) return;
    await markShareConfirmed(tx, shareId);
    await recordActivity(tx, pipelineId, { actor, kind: 'share', summary: 'Confirmed a restored support link.' });
  });
}
