import { changePipeline, wantNewProcess } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { abandonVerification } from '@/lib/store/verification/verifications';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { withAnyPipeline, withPipeline } from './with-pipeline';

export function startPipeline(store: Store, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'running') {
      nothingChanged();
      return;
    }
    await wantNewProcess(tx, pipeline, 'start');
    await recordPipelineChange(tx, pipeline, {
      kind: 'start',
      summary: 'Started the pipeline.',
      before: { wanted: 'stopped' },
      after: { wanted: 'running' },
    });
  });
}

/** Its slots stay, and retain WAL until it is started again. */
export function stopPipeline(store: Store, id: string): Promise<void> {
  return withAnyPipeline(store, id, async (tx, pipeline) => {
    if (pipeline.wanted === 'stopped') {
      nothingChanged();
      return;
    }
    await changePipeline(tx, id, { wanted: 'stopped' });
    await recordPipelineChange(tx, pipeline, {
      kind: 'stop',
      summary: 'Stopped the pipeline.',
      before: { wanted: 'running' },
      after: { wanted: 'stopped' },
    });
    await abandonVerification(tx, id, 'stopped');
  });
}

/** A new process goes on from the saved progress. No table is copied again. */
export function restartPipeline(store: Store, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    const isOnItsWay = pipeline.wanted === 'running' && pipeline.observed.revision < pipeline.revision;
    if (isOnItsWay) {
      nothingChanged();
      return;
    }
    await wantNewProcess(tx, pipeline, 'restart');
    await recordPipelineChange(tx, pipeline, { kind: 'restart', summary: 'Restarted the pipeline.' });
  });
}
