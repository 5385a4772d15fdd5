import type { SourceReplication } from '@/lib/model/api/replication';
import { selectOwnPipelineIds } from '@/lib/store/leftovers';
import { selectSources } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { describeReplication } from './describe-replication';
import { homeSourceId } from './home-source';
import { FOR_A_LIST, type Reader } from './live-readings';
import { observeSources, type SourceObservation } from './observe-sources';

function withoutRepeats(view: SourceReplication, serverKey: string, all: SourceObservation[]): SourceReplication {
  const isHome = (database: string | null | undefined): boolean =>
    homeSourceId(all, serverKey, database) === view.sourceId;
  const ownDatabase = all.find(({ source }) => source.id === view.sourceId)?.reading?.database;
  return {
    ...view,
    replicas: isHome(null) ? view.replicas : [],
    slots: view.slots.filter(({ database }) => isHome(database)),
    ...(!isHome(ownDatabase) && { findings: [], subscriptions: [], etlPipelines: [] }),
  };
}

/** What two sources on one server share is listed once. */
export async function describeAllReplication(
  store: Store,
  all: SourceObservation[],
  reader: Reader,
): Promise<SourceReplication[]> {
  const ownPipelineIds = await selectOwnPipelineIds(store.db);
  return Promise.all(
    all.map(async (observation) => {
      const view = await describeReplication(store, observation, { ownPipelineIds, reader, brief: true });
      return observation.reading ? withoutRepeats(view, observation.reading.serverKey, all) : view;
    }),
  );
}

export async function listReplication(store: Store): Promise<SourceReplication[]> {
  const all = await observeSources(store, await selectSources(store.db), FOR_A_LIST);
  return describeAllReplication(store, all, FOR_A_LIST);
}
