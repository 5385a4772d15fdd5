import { findPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { findSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { FOR_ITS_PAGE } from '../monitoring/live-readings';
import { observeSources, type SourceObservation } from '../monitoring/observe-sources';

export interface PipelineObservation {
  pipeline: PipelineRecord;
  observation: SourceObservation;
}

export async function observePipeline(store: Store, id: string): Promise<PipelineObservation> {
  const { sourceId } = found(await findPipeline(store.db, id), 'pipeline');
  const [observation] = await observeSources(
    store,
    [found(await findSource(store.db, sourceId), 'pipeline')],
    FOR_ITS_PAGE,
  );
  // Read again after the source, which can take seconds, so that it agrees with the tables read next.
  return { pipeline: found(await findPipeline(store.db, id), 'pipeline'), observation: found(observation, 'pipeline') };
}
