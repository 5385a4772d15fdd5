import { lockPipeline, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Queries, Store } from '@/lib/store/store';
import { conflict, found, type ControlError } from '../control-error';

/** One transaction, with the pipeline to itself. So a request sent twice sees what its twin did. */
export function withAnyPipeline<Result>(
  store: Store,
  id: string,
  work: (tx: Queries, pipeline: PipelineRecord) => Promise<Result>,
): Promise<Result> {
  return store.transaction(async (tx) => work(tx, found(await lockPipeline(tx, id), 'pipeline')));
}

export const pipelineFinished = (): ControlError =>
  conflict(
    'pipeline_finished',
    'The move is finished, so this pipeline can never write to the new database again.',
    'It can only be renamed or deleted.',
  );

export function refuseIfFinished({ finishedAt }: PipelineRecord): void {
  if (finishedAt) throw pipelineFinished();
}

/** As `withAnyPipeline`, but it refuses a move that is finished. */
export const withPipeline: typeof withAnyPipeline = (store, id, work) =>
  withAnyPipeline(store, id, (tx, pipeline) => {
    refuseIfFinished(pipeline);
    return work(tx, pipeline);
  });
