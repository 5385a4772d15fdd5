import { recordActivity } from '@/lib/store/activity';
import { changePipeline } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { abandonVerification } from '@/lib/store/verifications';
import { withPipeline } from './with-pipeline';

/** Its slots stay, and retain WAL until it is started again. */
export function stopPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'stopped') return;
    await changePipeline(tx, id, { wanted: 'stopped' });
    await recordActivity(tx, id, { actor, kind: 'stop', summary: 'Stopped the pipeline.' });
    await abandonVerification(tx, id, 'stopped');
  });
}
