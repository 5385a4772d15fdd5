import { recordActivity } from '@/lib/store/activity';
import { wantNewProcess } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { withPipeline } from './with-pipeline';

/** A new process goes on from the saved progress. No table is copied again. */
export function restartPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    const isOnItsWay = pipeline.wanted === 'running' && pipeline.observed.revision < pipeline.revision;
    if (isOnItsWay) return;
    await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, { actor, kind: 'restart', summary: 'Restarted the pipeline.' });
  });
}
