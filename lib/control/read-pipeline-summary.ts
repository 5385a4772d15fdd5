import type { PipelineSummary } from '@/lib/model/api/pipeline';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { observePipeline } from './observe-pipeline';
import { summarizePipelines } from './summarize-pipelines';

export async function readPipelineSummary(store: Store, id: string): Promise<PipelineSummary> {
  const { pipeline, observation } = await observePipeline(store, id);
  const [summary] = await summarizePipelines(store, [pipeline], [observation]);
  return found(summary, 'pipeline');
}
