import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { selectPipelines } from '@/lib/store/pipelines';
import { countPipelinesBySource, selectSources } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { FOR_A_LIST } from './live-readings';
import { observeSources } from './observe-sources';
import { summarizePipelines } from './summarize-pipelines';

export async function listPipelines(store: Store): Promise<PipelineSummary[]> {
  const [sources, inUse] = await Promise.all([selectSources(store.db), countPipelinesBySource(store.db)]);
  const observations = await observeSources(
    store,
    sources.filter(({ id }) => inUse.has(id)),
    FOR_A_LIST,
  );
  return summarizePipelines(store, await selectPipelines(store.db), observations);
}
