import { recordActivity } from '@/lib/store/activity';
import { wantNewProcess } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { withPipeline } from './with-pipeline';

export function startPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'running') return;
    await wantNewProcess(tx, pipeline, 'start');
    await recordActivity(tx, id, { actor, kind: 'start', summary: 'Started the pipeline.' });
  });
}
