import { recordActivity } from '@/lib/store/pipelines/activity';
import { changePipeline, wantNewProcess } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { abandonVerification } from '@/lib/store/verification/verifications';
import { withPipeline } from './with-pipeline';

export function startPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'running') return;
    await wantNewProcess(tx, pipeline, 'start');
    await recordActivity(tx, id, { actor, kind: 'start', summary: 'Started the pipeline.' });
  });
}

/** Its slots stay, and retain WAL until it is started again. */
export function stopPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'stopped') return;
    await changePipeline(tx, id, { wanted: 'stopped' });
    await recordActivity(tx, id, { actor, kind: 'stop', summary: 'Stopped the pipeline.' });
    await abandonVerification(tx, id, 'stopped');
  });
}

/** A new process goes on from the saved progress. No table is copied again. */
export function restartPipeline(store: Store, actor: string, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    const isOnItsWay = pipeline.wanted === 'running' && pipeline.observed.revision < pipeline.revision;
    if (isOnItsWay) return;
    await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, { actor, kind: 'restart', summary: 'Restarted the pipeline.' });
  });
}
