import { recordActivity } from '@/lib/store/activity';
import { removeShare } from '@/lib/store/shares';
import type { Store } from '@/lib/store/store';
import { notFound } from './control-error';
import { withPipeline } from './with-pipeline';

export function revokeShare(store: Store, actor: string, pipelineId: string, shareId: string): Promise<void> {
  return withPipeline(store, pipelineId, async (tx) => {
    if (!(await removeShare(tx, pipelineId, shareId))) throw notFound('support link');
    await recordActivity(tx, pipelineId, { actor, kind: 'share', summary: 'Revoked a support link.' });
  });
}
