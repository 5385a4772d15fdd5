import type { Source } from '@/lib/model/api/source';
import { countPipelinesBySource, findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { describeSource } from './list-sources';

export async function readSource(store: Store, id: string): Promise<Source> {
  const [source, counts] = await Promise.all([findSource(store.db, id), countPipelinesBySource(store.db)]);
  return describeSource(store, found(source, 'source'), counts.get(id));
}
