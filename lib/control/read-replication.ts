import type { SourceReplication } from '@/lib/model/api/replication';
import { selectOwnPipelineIds } from '@/lib/store/leftovers';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { describeReplication } from './describe-replication';
import { FOR_A_LIST, FOR_ITS_PAGE } from './live-readings';
import { observeSources } from './observe-sources';

export async function readReplication(
  store: Store,
  sourceId: string,
  { tables = true } = {},
): Promise<SourceReplication> {
  const source = found(await findSource(store.db, sourceId), 'source');
  const [observation] = await observeSources(store, [source], FOR_ITS_PAGE);
  const ownPipelineIds = await selectOwnPipelineIds(store.db);
  const reader = tables ? FOR_ITS_PAGE : FOR_A_LIST;
  return describeReplication(store, found(observation, 'source'), { ownPipelineIds, reader, brief: !tables });
}
