// Whether a pipeline would go on from its slot if a standby were promoted. Settings alone never earn a yes, since
// synchronisation can fail for reasons that no setting shows. Only a copy that was seen on the standby does.
import { formatHost } from '../format';
import type { MatchedReplica } from '../monitoring/replicas';
import type { SourceReading } from '../monitoring/slot-metrics';
import type { Settings } from '../pipelines/settings';
import { listNames } from '../tables/table-list';
import type { FailoverReadiness, ReadinessVerdict, StandbyReadiness } from './api';
import { isLeftBehind, primariesAmong, type HostReading, type HostServer, type StandbySlot } from './hosts';
import { readinessSteps, type StandbyToPrepare } from './readiness-steps';

export interface ReadinessFacts {
  slotName: string;
  /** A slot of that name may exist all the same, as Patroni makes a dropped one again. */
  isSlotLost: boolean;
  invalidatedSlotBehavior: Settings['invalidatedSlotBehavior'];
  /** Null while the source cannot be read. */
  source: SourceReading | null;
  /** Every host of a connection that has several. One that has not been read lately has no server and no error. */
  hosts: HostReading[];
  /** The standbys that the source has, or had. */
  replicas: MatchedReplica[];
}

type Judgement = Pick<StandbyReadiness, 'verdict' | 'reason'>;

const notReady = (reason: string): Judgement => ({ verdict: 'not_ready', reason });
const unknown = (reason: string): Judgement => ({ verdict: 'unknown', reason });

const NO_STANDBY: FailoverReadiness = {
  verdict: null,
  standbys: [],
  afterSwitchover: null,
  afterCrash: null,
  steps: [],
  mayBeKeptByPatroni: false,
};

function hasSlotToCopy({ source, slotName, isSlotLost }: ReadinessFacts): boolean {
  if (!source || source.recovery || isSlotLost) return false;
  return source.slots.some(({ name, invalidation }) => name === slotName && !invalidation);
}

function isKept(copy: StandbySlot, server: HostServer): boolean {
  return copy.isSynced ? server.syncsSlots === true || copy.hasMoved : copy.hasMoved;
}

function judgeCopy(copy: StandbySlot | undefined, server: HostServer, atMs: number): Judgement | undefined {
  if (!copy) return notReady('It has no copy of the slot.');
  if (isLeftBehind(copy, atMs) && !copy.isSynced) return notReady('It has an old slot of that name, and no copy.');
  if (copy.isInvalidated) return notReady('Its copy of the slot has been invalidated.');
  if (copy.temporary) return notReady('Its copy of the slot is still temporary, and a promotion would discard it.');
  if (isLeftBehind(copy, atMs)) return notReady('Its copy of the slot has stopped advancing.');
  if (isKept(copy, server)) return undefined;
  return copy.isSynced
    ? notReady('Its sync_replication_slots is off, so its copy of the slot is not kept up.')
    : unknown('It has a slot of that name, which counts as a copy once it has been seen to advance.');
}

function judgeStandby({ server, error, atMs }: HostReading, facts: ReadinessFacts): Judgement {
  const { source, slotName, hosts } = facts;
  if (!source) return unknown('The source cannot be read.');
  if (source.recovery) return unknown('No host of the source answers as a primary.');
  if (!hasSlotToCopy(facts)) return unknown('The pipeline has no usable slot on the primary to copy.');
  if (!server) return unknown(error ?? 'No runner has read it lately.');
  if (!server.isStandby) {
    return primariesAmong(hosts).length > 1
      ? notReady('It answers as a primary too, so it follows no other server.')
      : unknown('It was the primary when it was last read.');
  }
  if (server.isReceiving === false) return notReady('It is not receiving WAL from the primary.');
  if (server.walLevel !== 'logical') return notReady(`Its wal_level is ${server.walLevel}, and a slot needs logical.`);
  const copy = server.slots.find(({ name }) => name === slotName);
  const fault = judgeCopy(copy, server, atMs);
  if (fault) return fault;
  if (!server.givesFeedback)
    return notReady('Its hot_standby_feedback is off, so vacuum can remove catalog rows that its copy needs.');
  const { awaitedSlots, failoverSlots } = source.cluster;
  const isAwaited = failoverSlots.includes(slotName) && awaitedSlots.includes(server.primarySlotName ?? '');
  const seen = copy?.isSynced ? 'It has a synchronised copy of the slot.' : 'It has a copy of the slot that advances.';
  const wait =
    server.awaitedSlots.length > 0 && failoverSlots.includes(slotName)
      ? ` Once promoted, it holds the pipeline back until a standby uses ${listNames(server.awaitedSlots)}, by its own synchronized_standby_slots.`
      : '';
  return { verdict: isAwaited ? 'ready' : 'switchover_only', reason: seen + wait };
}

/** Postgres does not say at which address a standby takes connections, so the surest likeness is used first. */
function unlistedReplicas(replicas: MatchedReplica[], listed: HostReading[]): MatchedReplica[] {
  // A WAL archiver connects as a standby does, but replays nothing.
  const left = new Set(replicas.filter(({ sender }) => !sender?.flushPosition || sender.replayPosition !== null));
  const likenesses: ((replica: MatchedReplica, server: HostServer | null) => boolean)[] = [
    ({ slotName }, server) => slotName !== null && slotName === server?.primarySlotName,
    ({ name }, server) => name === server?.standbyName,
    (_, server) => server?.isStandby !== false,
  ];
  const hosts = new Set(listed);
  for (const isLike of likenesses) {
    for (const host of hosts) {
      const match = [...left].find((replica) => isLike(replica, host.server));
      if (match && left.delete(match)) hosts.delete(host);
    }
  }
  return [...left];
}

function afterLoss({ invalidatedSlotBehavior }: ReadinessFacts): string {
  return invalidatedSlotBehavior === 'recreate'
    ? 'The pipeline then makes a new one and repairs or copies every table by itself.'
    : 'The pipeline then waits for Recreate slot, which repairs or copies every table.';
}

function outcomes(verdict: ReadinessVerdict, facts: ReadinessFacts): [switchover: string, crash: string] {
  const goesOn = 'The pipeline goes on from its slot, with no copy or repair.';
  const ahead = 'The destination may have commits that never reached the standby.';
  if (verdict === 'ready') return [goesOn, 'The same, since the pipeline is sent nothing that the standby lacks.'];
  if (verdict === 'switchover_only')
    return [goesOn, `${ahead} If so, the slot counts as lost. ${afterLoss(facts)} That undoes those commits.`];
  const loss = verdict === 'unknown' ? 'Unless the new primary has a usable copy of it, the slot' : 'The slot';
  return [`${loss} is lost. ${afterLoss(facts)}`, `The same. ${ahead} The repair undoes them.`];
}

const LEAST_READY_FIRST: ReadinessVerdict[] = ['not_ready', 'unknown', 'switchover_only', 'ready'];

export function assessReadiness(facts: ReadinessFacts): FailoverReadiness {
  const { source, hosts, slotName } = facts;
  const isPrimary = ({ server }: HostReading): boolean =>
    source && !source.recovery ? server?.serverKey === source.serverKey : server?.isStandby === false;
  const others = hosts.filter((host) => !isPrimary(host));
  const listed = others.map((host): StandbyReadiness & StandbyToPrepare => ({
    name: formatHost(host),
    isListed: true,
    readAt: (host.server ?? host.error) ? new Date(host.atMs).toISOString() : null,
    ...judgeStandby(host, facts),
    host,
    slotName: host.server?.primarySlotName ?? null,
  }));
  const unlisted = unlistedReplicas(facts.replicas, others).map((replica): StandbyReadiness & StandbyToPrepare => ({
    // Standbys share one name by default, and each needs a physical slot of its own, which is named after it.
    name:
      facts.replicas.filter(({ name }) => name === replica.name).length > 1 ? replica.id : replica.name || replica.id,
    isListed: false,
    readAt: null,
    ...unknown(
      "It is not one of the source's hosts, so Tailrace cannot look at it, and follows it only if the source's address moves there.",
    ),
    slotName: replica.slotName,
  }));
  // A standby that was left out of the list may be one that is never promoted, such as a reporting replica.
  const candidates = listed.length > 0 ? listed : unlisted;
  const verdict = LEAST_READY_FIRST.find((wanted) => candidates.some((standby) => standby.verdict === wanted));
  if (!verdict) return NO_STANDBY;
  const [afterSwitchover, afterCrash] = outcomes(verdict, facts);
  return {
    verdict,
    standbys: [...listed, ...unlisted].map(({ host, slotName: _, ...standby }) => standby),
    afterSwitchover,
    afterCrash,
    steps: source && hasSlotToCopy(facts) ? readinessSteps(candidates, source, slotName) : [],
    mayBeKeptByPatroni: candidates.some(
      ({ host }) => host?.server?.slots.some(({ name, isSynced }) => name === slotName && !isSynced) ?? true,
    ),
  };
}
