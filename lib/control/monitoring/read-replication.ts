import { formatHosts } from '@/lib/model/format';
import { CAPACITY_CODES } from '@/lib/model/monitoring/advice/capacity';
import type { SourceReplication } from '@/lib/model/monitoring/api';
import { selectOwnPipelineIds } from '@/lib/store/pipelines/leftovers';
import { findSource, selectSources } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { describeReplication } from './describe-replication';
import { FOR_A_LIST, FOR_ITS_PAGE, type Reader } from './live-readings';
import { homeSourceId, observeSources, type SourceObservation } from './observe-sources';
import { readTopology } from './read-topology';

const OF_THE_SERVER = ['commits_waiting', ...CAPACITY_CODES];

function withoutRepeats(view: SourceReplication, serverKey: string, all: SourceObservation[]): SourceReplication {
  const isHome = (database: string | null | undefined): boolean =>
    homeSourceId(all, serverKey, database) === view.sourceId;
  const ownDatabase = all.find(({ source }) => source.id === view.sourceId)?.reading?.database;
  return {
    ...view,
    replicas: isHome(null) ? view.replicas : [],
    slots: view.slots.filter(({ database }) => isHome(database)),
    findings: view.findings.filter(({ code }) => isHome(OF_THE_SERVER.includes(code) ? null : ownDatabase)),
    ...(!isHome(ownDatabase) && { subscriptions: [], etlPipelines: [] }),
  };
}

/** A server that cannot be read is known only by its address. */
function withoutListed(view: SourceReplication, neighbours: SourceReplication[]): SourceReplication {
  const replicaIds = new Set(neighbours.flatMap(({ replicas }) => replicas.map(({ id }) => id)));
  const slotNames = new Set<string | null>(neighbours.flatMap(({ slots }) => slots.map(({ name }) => name)));
  const twins = neighbours.filter(({ database }) => database === view.database);
  return {
    ...view,
    replicas: view.replicas.filter(({ id }) => !replicaIds.has(id)),
    slots: view.slots.filter(({ name }) => !slotNames.has(name)),
    subscriptions: twins.some(({ subscriptions }) => subscriptions.length > 0) ? [] : view.subscriptions,
    etlPipelines: view.etlPipelines.filter(
      ({ id, applySlot, tableSyncSlots }) =>
        !slotNames.has(applySlot ?? tableSyncSlots[0] ?? null) &&
        !twins.some(({ etlPipelines }) => etlPipelines.some((one) => one.id === id)),
    ),
  };
}

/** What two sources on one server share is listed once. */
export async function describeAllReplication(
  store: Store,
  all: SourceObservation[],
  reader: Reader,
): Promise<SourceReplication[]> {
  const [ownPipelineIds, topology] = await Promise.all([selectOwnPipelineIds(store.db), readTopology(store)]);
  const described = await Promise.all(
    all.map(async (observation) => {
      const { reading, source } = observation;
      const view = await describeReplication(store, observation, { ownPipelineIds, topology, reader, brief: true });
      const address = formatHosts(source.address);
      return { address, reading, view: reading ? withoutRepeats(view, reading.serverKey, all) : view };
    }),
  );
  return described.map(({ address, reading, view }, index) => {
    if (reading) return view;
    const ahead = described.filter((other, at) => other.address === address && (other.reading ?? at < index));
    return withoutListed(
      view,
      ahead.map((other) => other.view),
    );
  });
}

export async function listReplication(store: Store): Promise<SourceReplication[]> {
  const all = await observeSources(store, await selectSources(store.db), FOR_A_LIST);
  return describeAllReplication(store, all, FOR_A_LIST);
}

export async function readReplication(
  store: Store,
  sourceId: string,
  { tables = true } = {},
): Promise<SourceReplication> {
  const source = found(await findSource(store.db, sourceId), 'source');
  const [observation] = await observeSources(store, [source], FOR_ITS_PAGE);
  const [ownPipelineIds, topology] = await Promise.all([selectOwnPipelineIds(store.db), readTopology(store)]);
  const reader = tables ? FOR_ITS_PAGE : FOR_A_LIST;
  return describeReplication(store, found(observation, 'source'), { ownPipelineIds, topology, reader, brief: !tables });
}
