import type { ForeignSlot, MissingGrant, Replica, SourceReplication } from '@/lib/model/monitoring/api';
import { describeSubscription, groupEtlPipelines, type ConsumerReading } from '@/lib/model/monitoring/consumers';
import { sparklineWindow } from '@/lib/model/monitoring/history-ranges';
import { describeServer, positionAsLsn } from '@/lib/model/monitoring/replication-server';
import {
  allSlots,
  measureSlot,
  unknownSlot,
  type SlotReading,
  type SourceReading,
} from '@/lib/model/monitoring/slot-metrics';
import { slotTrendKey } from '@/lib/model/monitoring/slot-trend';
import { findSubscribers, lastSeenSubscriptions } from '@/lib/model/monitoring/topology';
import { isSlotOfAny } from '@/lib/model/pipelines/slot-names';
import { quoteName } from '@/lib/postgres/identifiers';
import { selectSourceMemories, selectSparklines } from '@/lib/store/monitoring/history';
import { selectReplicaBuckets } from '@/lib/store/monitoring/replicas';
import type { Store } from '@/lib/store/store';
import { asFindings, assessDatabase, assessForeignSlot, assessServer, assessStandby } from './judge-source';
import { isReachable, type Reader } from './live-readings';
import { observeConsumers, observedReplicas, type SourceObservation } from './observe-sources';
import type { Topology } from './read-topology';

type SlotFigures = Omit<ForeignSlot, 'replicaId' | 'subscribers' | 'lagSparkline' | 'findings'>;

async function describeReplicas(
  store: Store,
  observation: SourceObservation,
  { standbys }: Topology,
): Promise<Replica[]> {
  const replicas = observedReplicas(observation);
  if (replicas.length === 0) return [];
  const { fromMs, bucketMs, count } = sparklineWindow(Date.now());
  const buckets = await selectReplicaBuckets(store.db, { sourceId: observation.source.id }, bucketMs, fromMs);
  const peaks = new Map(buckets.map((one) => [`${one.replicaId} ${one.atMs}`, one.replayLagBytes]));
  return replicas.map((replica) => ({
    ...replica,
    watchedAs: standbys
      .filter(({ upstreamId, replicaId }) => upstreamId === observation.source.id && replicaId === replica.id)
      .map(({ standbyId }) => standbyId),
    lagSparkline: Array.from(
      { length: count },
      (_, step) => peaks.get(`${replica.id} ${fromMs + step * bucketMs}`) ?? null,
    ),
    findings: asFindings(
      observation,
      assessStandby(observation, replica).verdicts.filter(({ slot }) => slot === null),
    ),
  }));
}

function measureForeignSlot(slot: SlotReading, reading: SourceReading, { memory }: SourceObservation): SlotFigures {
  const { kind, plugin, database, temporary, pid, restartPosition, confirmedPosition } = slot;
  const { applicationName = null, user = null, address = null } = reading.senders.find((one) => one.pid === pid) ?? {};
  return {
    ...measureSlot(slot, reading, { trail: memory?.trail ?? null, trend: memory?.trends[slotTrendKey(slot.name)] }),
    kind,
    plugin,
    database,
    temporary,
    consumer: pid === null ? null : { pid, applicationName, user, address },
    restartLsn: restartPosition === null ? null : positionAsLsn(restartPosition),
    confirmedLsn: confirmedPosition === null ? null : positionAsLsn(confirmedPosition),
  };
}

/** Of a source that cannot be read, the slots that were last seen stay listed, with nothing known about them. */
async function measureSlots(
  store: Store,
  observation: SourceObservation,
  ownPipelineIds: string[],
): Promise<SlotFigures[]> {
  const { reading, source } = observation;
  const isForeign = (name: string): boolean => !isSlotOfAny(ownPipelineIds, name);
  if (reading)
    return allSlots(reading)
      .filter(({ name }) => isForeign(name))
      .map((slot) => measureForeignSlot(slot, reading, observation));
  const [memory] = await selectSourceMemories(store.db, [source.id]);
  const blank = { kind: null, plugin: null, database: null, consumer: null, restartLsn: null, confirmedLsn: null };
  return Object.keys(memory?.lagsMs ?? {})
    .filter(isForeign)
    .sort()
    .map((name) => ({ ...unknownSlot(name), ...blank, temporary: false }));
}

async function describeSlots(
  store: Store,
  observation: SourceObservation,
  replicas: Replica[],
  ownPipelineIds: string[],
  { sources }: Topology,
): Promise<ForeignSlot[]> {
  const slots = await measureSlots(store, observation, ownPipelineIds);
  const keys = slots.map(({ name }) => ({ sourceId: observation.source.id, slotName: name }));
  const sparklines = await selectSparklines(store.db, keys);
  return slots.map((slot) => {
    const replica = replicas.find(({ slotName }) => slotName === slot.name);
    // A standby and its slot have one finding between them.
    const { verdicts } = replica
      ? assessStandby(observation, replica)
      : assessForeignSlot(observation, slot.name, false);
    return {
      ...slot,
      replicaId: replica?.id ?? null,
      // Subscriptions read only through pgoutput. A slot's kind is null while its source cannot be read.
      subscribers:
        slot.plugin === 'pgoutput' || slot.kind === null
          ? findSubscribers(sources, observation.source.id, slot.name)
          : [],
      lagSparkline: sparklines.get(slot.name) ?? [],
      findings: asFindings(
        observation,
        verdicts.filter((verdict) => verdict.slot !== null),
      ),
    };
  });
}

function missingGrants({ canMonitor, role }: SourceReading, consumers?: ConsumerReading | null): MissingGrant[] {
  const monitor: MissingGrant = {
    code: 'pg_monitor',
    message: `Without pg_monitor, Postgres hides the state and lag of standbys, and every check-in, from the role ${role}.`,
    sql: `grant pg_monitor to ${quoteName(role)};`,
  };
  const etl: MissingGrant = {
    code: 'etl_state',
    message: `The role ${role} may not read the table states in etl.replication_state.`,
    sql: `grant usage on schema etl to ${quoteName(role)};\ngrant select on etl.replication_state to ${quoteName(role)};`,
  };
  return [...(canMonitor ? [] : [monitor]), ...(consumers?.etlTables === null ? [etl] : [])];
}

/** `brief` leaves out the tables of subscriptions and etl pipelines. */
export async function describeReplication(
  store: Store,
  observation: SourceObservation,
  {
    ownPipelineIds,
    topology,
    reader,
    brief,
  }: { ownPipelineIds: string[]; topology: Topology; reader: Reader; brief: boolean },
): Promise<SourceReplication> {
  const { source, reading, error } = observation;
  const consumers = await observeConsumers(store, observation, reader);
  const replicas = await describeReplicas(store, observation, topology);
  const slots = await describeSlots(store, observation, replicas, ownPipelineIds, topology);
  // That engine's pipeline IDs are unique only within a database.
  const slotsHere = slots.filter(({ database }) => database === null || database === reading?.database);
  const links = topology.sources.find(({ id }) => id === source.id)?.links;
  const etlPipelines = groupEtlPipelines(
    slotsHere.map(({ name }) => name),
    consumers?.reading?.etlTables ?? [],
    consumers?.reading || reading?.hasConsumerState === false ? undefined : links?.etl,
  );
  const lastSeen = links && reading?.hasConsumerState !== false ? lastSeenSubscriptions(links) : [];
  const subscriptions = consumers?.reading?.subscriptions.map(describeSubscription) ?? lastSeen;
  if (brief) for (const consumer of [...etlPipelines, ...subscriptions]) delete consumer.tables;
  return {
    sourceId: source.id,
    sourceName: source.name,
    database: source.address.database,
    reachable: isReachable(observation),
    error,
    readAt: reading && new Date(reading.atMs).toISOString(),
    server: reading && describeServer(reading),
    findings: asFindings(observation, [
      ...assessServer(observation).verdicts,
      ...assessDatabase(observation, consumers?.reading).verdicts,
    ]),
    missingGrants: reading ? missingGrants(reading, consumers?.reading) : [],
    replicas,
    slots,
    subscriptions,
    etlPipelines,
    consumersError: consumers?.error?.message ?? null,
  };
}
