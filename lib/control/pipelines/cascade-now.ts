import { definitionOf, DESTINATION_NAMES } from '@/lib/model/pipelines/destinations-api';
import { changePipeline, nextGeneration } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { recordPipelineChange } from '../audit/record-change';
import { conflict } from '../control-error';
import { withPipeline } from './with-pipeline';

/** Has the pipeline merge what it has staged without waiting its turn, and try failed merges again. */
export function cascadeNow(store: Store, id: string): Promise<void> {
  return withPipeline(store, id, async (tx, pipeline) => {
    const { destination, wanted, cascadeRequest, nowMs } = pipeline;
    if (!definitionOf(destination).hasCascade) {
      throw conflict(
        'no_cascade',
        `A ${DESTINATION_NAMES[destination.type]} destination has no cascade: it stages nothing.`,
      );
    }
    if (wanted !== 'running')
      throw conflict('pipeline_stopped', 'The pipeline is stopped.', 'Start it, which also runs the cascade.');
    await changePipeline(tx, id, { cascadeRequest: nextGeneration(cascadeRequest, nowMs) });
    await recordPipelineChange(tx, pipeline, { kind: 'change', summary: 'Asked for a cascade.' });
  });
}
