import { worstFirst } from '@/lib/model/advice/assessment';
import { publicationBlocksWrites } from '@/lib/model/advice/blocking-publication';
import type { ForeignSlot, MissingGrant, Replica, SourceReplication } from '@/lib/model/api/replication';
import { describeSubscription, groupEtlPipelines, type ConsumerReading } from '@/lib/model/consumers';
import { bucketStartMs, RANGE_SPANS } from '@/lib/model/history-ranges';
import { describeServer, positionAsLsn } from '@/lib/model/replication-server';
import { allSlots, measureSlot, unknownSlot, type SlotReading, type SourceReading } from '@/lib/model/slot-metrics';
import { isSlotOfAny } from '@/lib/model/slot-names';
import { slotTrendKey } from '@/lib/model/slot-trend';
import { quoteName } from '@/lib/postgres/identifiers';
import { selectSourceMemories, selectSparklines } from '@/lib/store/history';
import { selectReplicaBuckets } from '@/lib/store/replicas';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { asFindings, assessForeignSlot, assessStandby } from './judge-source';
import { readLiveConsumers } from './live-readings';
import { observedReplicas, type SourceObservation } from './observe-sources';

const SPARKLINE = { stepMs: RANGE_SPANS['1h'].bucketMs, count: 60 };

type SlotFigures = Omit<ForeignSlot, 'replicaId' | 'lagSparkline' | 'findings'>;

function sparklineStartMs(): number {
  return bucketStartMs(Date.now(), SPARKLINE.stepMs) - SPARKLINE.stepMs * (SPARKLINE.count - 1);
}

async function describeReplicas(store: Store, observation: SourceObservation): Promise<Replica[]> {
  const replicas = observedReplicas(observation);
  if (replicas.length === 0) return [];
  const fromMs = sparklineStartMs();
  const buckets = await selectReplicaBuckets(store.db, { sourceId: observation.source.id }, SPARKLINE.stepMs, fromMs);
  const peaks = new Map(buckets.map((one) => [`${one.replicaId} ${one.atMs}`, one.replayLagBytes]));
  return replicas.map((replica) => ({
    ...replica,
    lagSparkline: Array.from(
      { length: SPARKLINE.count },
      (_, step) => peaks.get(`${replica.id} ${fromMs + step * SPARKLINE.stepMs}`) ?? null,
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
async function measureSlots(store: Store, observation: SourceObservation): Promise<SlotFigures[]> {
  const { reading, source } = observation;
  if (reading) return allSlots(reading).map((slot) => measureForeignSlot(slot, reading, observation));
  const [memory] = await selectSourceMemories(store.db, [source.id]);
  const blank = { kind: null, plugin: null, database: null, consumer: null, restartLsn: null, confirmedLsn: null };
  return Object.keys(memory?.lagsMs ?? {})
    .sort()
    .map((name) => ({ ...unknownSlot(name), ...blank, temporary: false }));
}

async function describeSlots(
  store: Store,
  observation: SourceObservation,
  replicas: Replica[],
  ownPipelineIds: string[],
): Promise<ForeignSlot[]> {
  const slots = (await measureSlots(store, observation)).filter(({ name }) => !isSlotOfAny(ownPipelineIds, name));
  if (slots.length === 0) return [];
  const keys = slots.map(({ name }) => ({ sourceId: observation.source.id, slotName: name }));
  const sparklines = await selectSparklines(store.db, keys, { ...SPARKLINE, fromMs: sparklineStartMs() });
  return slots.map((slot) => {
    const replica = replicas.find(({ slotName }) => slotName === slot.name);
    // A standby and its slot have one finding between them.
    const { verdicts } = replica
      ? assessStandby(observation, replica)
      : assessForeignSlot(observation, slot.name, false);
    return {
      ...slot,
      replicaId: replica?.id ?? null,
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

/** What can be said of a source before it has answered. */
export function unreadReplication({ id, name, address }: SourceRow): SourceReplication {
  const nothing = { findings: [], missingGrants: [], replicas: [], slots: [], subscriptions: [], etlPipelines: [] };
  const unknown = { reachable: null, error: null, readAt: null, server: null, consumersError: null };
  return { sourceId: id, sourceName: name, database: address.database, ...unknown, ...nothing };
}

/** `brief` leaves out the tables of subscriptions and etl pipelines, and does not wait long for their counts. */
export async function describeReplication(
  store: Store,
  observation: SourceObservation,
  { ownPipelineIds, brief }: { ownPipelineIds: string[]; brief: boolean },
): Promise<SourceReplication> {
  const { source, reading, error } = observation;
  const consumers = reading?.hasConsumerState ? await readLiveConsumers(store, source, { soon: brief }) : undefined;
  const replicas = await describeReplicas(store, observation);
  const slots = await describeSlots(store, observation, replicas, ownPipelineIds);
  // That engine's pipeline IDs are unique only within a database.
  const slotsHere = slots.filter(({ database }) => database === null || database === reading?.database);
  const etlPipelines = groupEtlPipelines(
    slotsHere.map(({ name }) => name),
    consumers?.reading?.etlTables ?? [],
  );
  const subscriptions = (consumers?.reading?.subscriptions ?? []).map(describeSubscription);
  if (brief) for (const consumer of [...etlPipelines, ...subscriptions]) delete consumer.tables;
  return {
    ...unreadReplication(source),
    reachable: reading !== null,
    error: error && { message: error.message, hint: error.hint },
    readAt: reading && new Date(reading.atMs).toISOString(),
    server: reading && describeServer(reading),
    findings: asFindings(observation, worstFirst([publicationBlocksWrites(observation.blockingPublications ?? [])])),
    missingGrants: reading ? missingGrants(reading, consumers?.reading) : [],
    replicas,
    slots,
    subscriptions,
    etlPipelines,
    consumersError: consumers?.error?.message ?? null,
  };
}
