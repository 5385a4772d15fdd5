import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { formatBytes, formatRoughDuration } from '@/lib/model/format';
import { drainRate, lastsMs } from '../forecast';
import type { MeasuredReplica } from '../replicas';
import type { SlotTrend } from '../slot-trend';
import { stricter, worstAndDangers, type Assessment, type Verdict } from './assessment';
import { HANGING_AFTER_MS } from './commits';
import { describeLag } from './slot-facts';

export interface ReplicaFacts {
  replica: MeasuredReplica;
  trend: SlotTrend | undefined;
  nowMs: number;
  /** The source has fewer synchronous standbys than it waits for, and this one could be among them. */
  commitsHang: boolean;
  /** What was found about its slot. */
  slotVerdicts: Verdict[];
}

function gone({ replica, nowMs, commitsHang }: ReplicaFacts, limitMs: number): Verdict | undefined {
  const goneMs = nowMs - Date.parse(replica.lastSeenAt);
  if (commitsHang && goneMs >= Math.min(limitMs, HANGING_AFTER_MS)) {
    return {
      code: 'replica_lagging',
      severity: 'critical',
      title: 'Commits are waiting for a standby',
      message: `The standby ${replica.name} was last seen ${formatRoughDuration(goneMs)} ago. The source has fewer synchronous standbys than it needs, so its commits hang.`,
      nextStep: 'Bring the standby back, or change synchronous_standby_names on the source and reload.',
      slot: null,
      replica: replica.id,
    };
  }
  if (goneMs < limitMs) return undefined;
  return {
    code: 'replica_lagging',
    severity: 'warning',
    title: 'A read replica is disconnected',
    message: `The standby ${replica.name} was last seen ${formatRoughDuration(goneMs)} ago, and gets no changes from this source.`,
    nextStep: "Check the standby's log and its network. If it is gone for good, dismiss it.",
    slot: null,
    replica: replica.id,
  };
}

function behind({ replica, trend }: ReplicaFacts, limitMs: number): Verdict | undefined {
  const { id, name, syncMode, replayLagBytes, replayLagMs, flushLagMs, lowerBoundLags } = replica;
  if (!replayLagBytes || replayLagMs === null || replayLagMs < limitMs) return undefined;
  const common = { code: 'replica_lagging', slot: null, replica: id };
  const evidence = `The standby ${name} is ${describeLag(replayLagMs, lowerBoundLags.includes('replay'))} (${formatBytes(replayLagBytes)}) behind.`;
  const isArriving = (flushLagMs ?? 0) < replayLagMs / 2;
  // Among a quorum, the others can answer for it.
  const delaysCommits = syncMode === 'sync' && !isArriving;
  const caughtUpInMs = lastsMs(replayLagBytes, drainRate(trend));
  if (caughtUpInMs !== null && !delaysCommits) {
    const message = `${evidence} At the recent rate it is caught up in ${formatRoughDuration(caughtUpInMs)}.`;
    const nextStep = 'Expect old data from it until then.';
    return { ...common, severity: 'info', title: 'A read replica is catching up', message, nextStep };
  }
  const cause = isArriving ? 'It has the WAL, but is not replaying it as fast.' : 'WAL is slow to reach its disk.';
  return {
    ...common,
    severity: delaysCommits ? 'critical' : 'warning',
    title: 'A read replica is lagging',
    message: `${evidence} ${cause}${delaysCommits ? ' It is synchronous, so commits on the source wait for it.' : ''}`,
    nextStep: isArriving
      ? 'On the standby, look for paused replay, a long query that replay waits for, or recovery_min_apply_delay.'
      : "Check the network to the standby, and the standby's disk.",
  };
}

function lagging(facts: ReplicaFacts, { replicaLagSeconds }: Thresholds): Verdict | undefined {
  return (facts.replica.connected ? behind : gone)(facts, replicaLagSeconds * 1000);
}

/** For a standby of a source that can be read. Its slot's trouble has the same cause. */
export function assessReplica(facts: ReplicaFacts, limits: Thresholds): Assessment {
  const { replica, slotVerdicts } = facts;
  // A WAL archiver replays nothing, and without pg_monitor no lag is ever known. Being back is then all there is to see.
  const isUndecided = !replica.connected || (replica.replayLagMs === null && replica.replayLagBytes !== null);
  const isOpen = isUndecided || lagging(facts, stricter(limits)) !== undefined;
  return {
    verdicts: worstAndDangers([...slotVerdicts, lagging(facts, limits)]),
    openCodes: isOpen ? ['replica_lagging'] : [],
  };
}
