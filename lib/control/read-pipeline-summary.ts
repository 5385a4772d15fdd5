import type { PipelineSummary } from '@/lib/model/api/pipeline';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { observePipeline, type PipelineObservation } from './observe-pipeline';
import { summarizePipelines } from './summarize-pipelines';

export async function summarizePipeline(
  store: Store,
  { pipeline, observation }: PipelineObservation,
): Promise<PipelineSummary> {
  const [summary] = await summarizePipelines(store, [pipeline], [observation]);
  return found(summary, 'pipeline');
}

export async function readPipelineSummary(store: Store, id: string): Promise<PipelineSummary> {
  return summarizePipeline(store, await observePipeline(store, id));
}
