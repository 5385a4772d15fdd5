import { lockPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Queries, Store } from '@/lib/store/store';
import { found } from '../control-error';

/** One transaction, with the pipeline to itself. So a request sent twice sees what its twin did. */
export function withPipeline<Result>(
  store: Store,
  id: string,
  work: (tx: Queries, pipeline: PipelineRecord) => Promise<Result>,
): Promise<Result> {
  return store.transaction(async (tx) => work(tx, found(await lockPipeline(tx, id), 'pipeline')));
}
