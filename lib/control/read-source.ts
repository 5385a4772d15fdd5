import type { Source } from '@/lib/model/api/source';
import { countPipelinesBySource, findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { describeSource } from './list-sources';
import { FOR_A_CHECK } from './live-readings';

export async function readSource(store: Store, id: string): Promise<Source> {
  const [source, counts] = await Promise.all([findSource(store.db, id), countPipelinesBySource(store.db)]);
  const known = found(source, 'source');
  return describeSource(known, await FOR_A_CHECK.slots(store, known), counts.get(id));
}
