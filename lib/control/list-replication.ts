import type { SourceReplication } from '@/lib/model/api/replication';
import { selectOwnPipelineIds } from '@/lib/store/leftovers';
import { selectSources, type SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { describeReplication, unreadReplication } from './describe-replication';
import { readLiveSoon } from './live-readings';
import { observeSources, type SourceObservation } from './observe-sources';

async function observeSoon(store: Store, source: SourceRow): Promise<SourceObservation[]> {
  const live = await readLiveSoon(store, source);
  return live ? observeSources(store, [source], () => Promise.resolve(live)) : [];
}

/**
 * Standbys and slots belong to a server, and several sources may be on one. Each is listed under the source of its
 * own database, or else under the oldest source that can see all about it.
 */
function withoutRepeats(view: SourceReplication, serverKey: string, all: SourceObservation[]): SourceReplication {
  const neighbours = all
    .filter(({ reading }) => reading?.serverKey === serverKey)
    .sort(
      (a, b) =>
        Number(b.reading?.canMonitor) - Number(a.reading?.canMonitor) ||
        a.source.createdAt.getTime() - b.source.createdAt.getTime(),
    );
  const isHome = (database: string | null | undefined): boolean =>
    (neighbours.find(({ reading }) => reading?.database === database) ?? neighbours[0])?.source.id === view.sourceId;
  const ownDatabase = neighbours.find(({ source }) => source.id === view.sourceId)?.reading?.database;
  return {
    ...view,
    replicas: isHome(null) ? view.replicas : [],
    slots: view.slots.filter(({ database }) => isHome(database)),
    ...(!isHome(ownDatabase) && { subscriptions: [], etlPipelines: [] }),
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
