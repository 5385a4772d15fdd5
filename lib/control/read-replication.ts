import type { SourceReplication } from '@/lib/model/api/replication';
import { selectOwnPipelineIds } from '@/lib/store/leftovers';
import { findSource } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { describeReplication } from './describe-replication';
import { observeSources } from './observe-sources';

export async function readReplication(
  store: Store,
  sourceId: string,
  { tables = true } = {},
): Promise<SourceReplication> {
  const source = found(await findSource(store.db, sourceId), 'source');
  const [observation] = await observeSources(store, [source]);
  const ownPipelineIds = await selectOwnPipelineIds(store.db);
  return describeReplication(store, found(observation, 'source'), { ownPipelineIds, brief: !tables });
}
