import type { Pipeline } from '@/lib/model/api/pipeline';
import { selectTables } from '@/lib/store/pipeline-tables';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { describeTables } from './describe-tables';
import { observePipeline } from './observe-pipeline';
import { summarizePipelines } from './summarize-pipelines';

export async function readPipeline(store: Store, id: string): Promise<Pipeline> {
  const observed = await observePipeline(store, id);
  const [[summary], records] = await Promise.all([
    summarizePipelines(store, [observed.pipeline], [observed.observation]),
    selectTables(store.db, id),
  ]);
  return { ...found(summary, 'pipeline'), tables: describeTables(observed, records) };
}
