import type { SourceReplication } from '@/lib/model/api/replication';
import { selectOwnPipelineIds } from '@/lib/store/leftovers';
import { selectSources, type SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { describeReplication, unreadReplication } from './describe-replication';
import { homeSourceId } from './home-source';
import { readLiveSoon } from './live-readings';
import { observeSources, type SourceObservation } from './observe-sources';

async function observeSoon(store: Store, source: SourceRow): Promise<SourceObservation[]> {
  const live = await readLiveSoon(store, source);
  return live ? observeSources(store, [source], () => Promise.resolve(live)) : [];
}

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

/** Every source, without waiting for one that is slow to answer. */
export async function listReplication(store: Store): Promise<SourceReplication[]> {
  const sources = await selectSources(store.db);
  const observations = (await Promise.all(sources.map((source) => observeSoon(store, source)))).flat();
  const ownPipelineIds = await selectOwnPipelineIds(store.db);
  return Promise.all(
    sources.map(async (source) => {
      const observation = observations.find((one) => one.source.id === source.id);
      if (!observation) return unreadReplication(source);
      const view = await describeReplication(store, observation, { ownPipelineIds, brief: true });
      return observation.reading ? withoutRepeats(view, observation.reading.serverKey, observations) : view;
    }),
  );
}
