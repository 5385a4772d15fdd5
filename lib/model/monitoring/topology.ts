// Which watched source feeds which. Postgres gives neither end the other's identity, and names repeat from server to
// server, so two sources are joined only where what each of them reports fits the other and nothing else.
import type { SlotSubscriber, Subscription } from './api';
import { describeSubscription, type SeenEtl, type SubscriptionReading } from './consumers';
import type { KnownReplica } from './replicas';
import { allSlots, type SourceReading } from './slot-metrics';

export interface SeenSubscription extends Omit<Subscription, 'tables'> {
  worker: { pid: number; receivedPosition: number } | null;
  /** The sources whose slot it was seen to read. This outlasts the worker, since only an idle slot can be dropped. */
  publisherIds: string[];
}

/** What the sampler last saw of a source's ties to other servers. It is kept while the source cannot be read. */
export interface SourceLinks {
  atMs: number;
  serverKey: string;
  database: string;
  position: number | null;
  /** The application name that it has, or would have, as a standby. */
  standbyName: string;
  /** Null on a primary. */
  receiver: { isConnected: boolean; slotName: string | null; senderAddress: string | null } | null;
  /** The confirmed position of each slot that `pgoutput` is streaming from, by name. */
  streams: [name: string, confirmedPosition: number][];
  subscriptions: SeenSubscription[];
  subscriptionsAtMs: number;
  /** Absent where supabase/etl's table states have not been read. */
  etl?: SeenEtl;
  /** When they were last asked for, whatever came of it. */
  etlAskedAtMs?: number;
}

export interface LinkedSource {
  id: string;
  name: string;
  systemIdentifier: string | null;
  /** Of its only host, as `host:port`. Null where it has several. */
  address: string | null;
  links: SourceLinks;
}

/** Carries the subscriptions over, as they are read less often. */
export function nextLinks(before: SourceLinks | undefined, reading: SourceReading): SourceLinks {
  const { atMs, serverKey, database, position, cluster, recovery, hasConsumerState } = reading;
  return {
    atMs,
    serverKey,
    database,
    position,
    standbyName: cluster.standbyName,
    receiver: recovery && {
      isConnected: recovery.connected === true,
      slotName: cluster.primarySlotName,
      senderAddress: recovery.address ?? (recovery.connected ? null : (before?.receiver?.senderAddress ?? null)),
    },
    streams: allSlots(reading).flatMap(({ name, active, plugin, confirmedPosition }): SourceLinks['streams'] =>
      active && plugin === 'pgoutput' && confirmedPosition !== null ? [[name, confirmedPosition]] : [],
    ),
    subscriptions: hasConsumerState ? (before?.subscriptions ?? []) : [],
    subscriptionsAtMs: before?.subscriptionsAtMs ?? 0,
    ...(hasConsumerState &&
      before?.etlAskedAtMs !== undefined && { etl: before.etl, etlAskedAtMs: before.etlAskedAtMs }),
  };
}

function areOneServer(sources: LinkedSource[]): boolean {
  return new Set(sources.map(({ links }) => links.serverKey)).size <= 1;
}

/**
 * A worker receives only WAL that its publisher has written, and its slot confirms only what it has received. So a
 * sample of the true publisher, taken between two looks at one worker, fits between them.
 */
function findPublishers(
  now: Pick<SeenSubscription, 'slotName' | 'worker'>,
  before: SeenSubscription | undefined,
  beforeMs: number,
  sources: LinkedSource[],
): string[] {
  const known = before?.publisherIds ?? [];
  const [first, second] = [before?.worker, now.worker];
  if (!first || first.pid !== second?.pid) return known;
  const fitting = sources.filter(({ id, links: { atMs, position, streams } }) => {
    if (atMs <= beforeMs || position === null) return known.includes(id);
    const confirmed = streams.find(([name]) => name === now.slotName)?.[1] ?? Infinity;
    return first.receivedPosition <= position && confirmed <= second.receivedPosition;
  });
  return areOneServer(fitting) ? fitting.map(({ id }) => id) : [];
}

/** `sources` must have been sampled before `readings` were taken. */
export function followSubscriptions(
  { subscriptions, subscriptionsAtMs }: Pick<SourceLinks, 'subscriptions' | 'subscriptionsAtMs'>,
  readings: SubscriptionReading[],
  sources: LinkedSource[],
): SeenSubscription[] {
  return readings.map((reading) => {
    const { tables, ...facts } = describeSubscription(reading);
    const now = { ...facts, worker: reading.worker ?? null };
    const before = subscriptions.find(({ name, slotName }) => name === now.name && slotName === now.slotName);
    return { ...now, publisherIds: findPublishers(now, before, subscriptionsAtMs, sources) };
  });
}

/** For a source whose subscriptions cannot be read now. */
export function lastSeenSubscriptions({ subscriptions, subscriptionsAtMs }: SourceLinks): Subscription[] {
  return subscriptions.map(({ worker, publisherIds, ...seen }) => {
    const tableCount = Object.values(seen.tableCounts).reduce((sum, count) => sum + count, 0);
    return {
      ...seen,
      state: 'unknown',
      lastMessageAt: null,
      applyErrorCount: null,
      syncErrorCount: null,
      tableCounts: tableCount > 0 ? { unknown: tableCount } : {},
      lastSeenAt: new Date(subscriptionsAtMs).toISOString(),
    };
  });
}

/** Those that only name such a slot are given too, unless they are known to read another, as a warning before a drop. */
export function findSubscribers(sources: LinkedSource[], publisherId: string, slotName: string): SlotSubscriber[] {
  const serverKey = sources.find(({ id }) => id === publisherId)?.links.serverKey;
  const isHere = (id: string): boolean => sources.some((one) => one.id === id && one.links.serverKey === serverKey);
  const isWatched = (id: string): boolean => sources.some((one) => one.id === id);
  const found = sources.flatMap(({ id: sourceId, name: sourceName, links }) =>
    // A standby has its primary's subscriptions, and runs none of them.
    (links.receiver ? [] : links.subscriptions)
      .filter((one) => one.slotName === slotName)
      .flatMap(({ name, publisherIds }) => {
        const isConfirmed = publisherIds.some(isHere);
        return isConfirmed || !publisherIds.some(isWatched) ? { sourceId, sourceName, name, isConfirmed } : [];
      }),
  );
  const confirmed = found.filter(({ isConfirmed }) => isConfirmed);
  return confirmed.length > 0 ? confirmed : found;
}

export type ReplicaOfSource = Pick<KnownReplica, 'id' | 'name' | 'slotName' | 'lastSeenAt'> & { sourceId: string };

export interface StandbyJoin {
  standbyId: string;
  upstreamId: string;
  replicaId: string;
}

function findUpstreams(standby: LinkedSource, sources: LinkedSource[], replicas: ReplicaOfSource[]): StandbyJoin[] {
  const { receiver, standbyName, serverKey, atMs } = standby.links;
  if (!receiver || standby.systemIdentifier === null) return [];
  const candidates = sources
    .filter((one) => one.systemIdentifier === standby.systemIdentifier && one.links.serverKey !== serverKey)
    .flatMap((upstream) => {
      const isSender = upstream.address !== null && upstream.address === receiver.senderAddress;
      // Every standby is called walreceiver by default, and a cluster_name is often the same on all of a cluster.
      const isOwnName = standbyName !== 'walreceiver' && standbyName !== upstream.links.standbyName;
      return replicas
        .filter(({ sourceId, slotName, name }) => {
          if (sourceId !== upstream.id) return false;
          if (receiver.slotName !== null) return slotName === receiver.slotName;
          // Without a slot of its own, a standby may be given a temporary one.
          const hasNoSlot = slotName === null || slotName.startsWith('pg_walreceiver_');
          return hasNoSlot && name === standbyName && (isSender || isOwnName);
        })
        .filter(({ lastSeenAt }) => !receiver.isConnected || !wasMissed(lastSeenAt, upstream.links.atMs, atMs))
        .map((replica) => ({ upstream, replica, isSender }));
    });
  const best = candidates.some(({ isSender }) => isSender) ? candidates.filter(({ isSender }) => isSender) : candidates;
  const upstreams = best.map(({ upstream }) => upstream);
  if (!areOneServer(upstreams) || new Set(upstreams).size < best.length) return [];
  return best.map(({ upstream, replica }) => ({
    standbyId: standby.id,
    upstreamId: upstream.id,
    replicaId: replica.id,
  }));
}

/** Two sources are not sampled at the same instant, and a standby takes a few seconds to reconnect. */
const OUT_OF_STEP_MS = 15_000;

/** Whether an upstream had long lost a replica when the standby said that it was connected, which is then elsewhere. */
function wasMissed(lastSeenAt: Date, upstreamAtMs: number, standbyAtMs: number): boolean {
  return Math.min(upstreamAtMs, standbyAtMs) - lastSeenAt.getTime() > OUT_OF_STEP_MS;
}

/** The replicas that are sources themselves. One that two servers could be is neither. */
export function joinStandbys(sources: LinkedSource[], replicas: ReplicaOfSource[]): StandbyJoin[] {
  const joins = sources.flatMap((standby) => findUpstreams(standby, sources, replicas));
  return joins.filter(({ upstreamId, replicaId }) => {
    const rivals = joins.filter((one) => one.upstreamId === upstreamId && one.replicaId === replicaId);
    return areOneServer(sources.filter(({ id }) => rivals.some(({ standbyId }) => standbyId === id)));
  });
}
