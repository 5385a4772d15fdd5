import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import { matchReplicas, measureLag, type KnownReplica } from '@/lib/model/monitoring/replicas';
import { allSlots, measureSlot, type SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { extendTrend, replicaTrendKey, slotTrendKey, type SlotTrends } from '@/lib/model/monitoring/slot-trend';
import { extendTrail, type WalTrail } from '@/lib/model/monitoring/wal-trail';
import { isSlotOfAny } from '@/lib/model/pipelines/slot-names';
import type { SlotSample, SourceMemory } from '@/lib/store/monitoring/history';
import type { ReplicaSample } from '@/lib/store/monitoring/replicas';

/** Amounts measured over a longer break would be drawn as if they had all come in one bucket. */
const LONGEST_INTERVAL_MS = 6 * SAMPLE_EVERY_MS;

export interface Observation {
  reading: SourceReading;
  /** Rows applied so far, by the name of each pipeline's main slot. */
  rowsApplied: Map<string, number>;
  ownPipelineIds: string[];
}

function growth(now: number | null | undefined, before: number | null | undefined): number {
  return typeof now === 'number' && typeof before === 'number' ? Math.max(0, now - before) : 0;
}

type Remembered = Pick<SourceMemory, 'sourceId' | 'trail' | 'trends'> & { sampledAt?: Date };

function nextTrail({ trail, sampledAt }: Remembered, reading: SourceReading): WalTrail {
  const { atMs, position } = reading;
  if (position === null) return [];
  const oldestConfirmed = Math.min(
    ...allSlots(reading).map((slot) => slot.confirmedPosition ?? position),
    ...reading.senders.map((sender) => sender.replayPosition ?? position),
  );
  const followsGap = sampledAt !== undefined && atMs - sampledAt.getTime() > LONGEST_INTERVAL_MS;
  return extendTrail(trail, atMs, position, oldestConfirmed, followsGap);
}

export function takeSample(
  memory: Remembered,
  { reading, rowsApplied, ownPipelineIds }: Observation,
  previous: Observation | undefined,
): { memory: SourceMemory; samples: SlotSample[] } {
  const { atMs, position } = reading;
  const slotsBefore = new Map(previous && allSlots(previous.reading).map((slot) => [slot.name, slot]));
  const trail = nextTrail(memory, reading);
  const next: SourceMemory = {
    sourceId: memory.sourceId,
    sampledAt: new Date(atMs),
    trail,
    trends: {},
    lagsMs: {},
    lowerBoundLags: [],
  };
  // With no position there is no rate, and an interval that counts as measured would show it as zero.
  const isComparable = previous && previous.reading.position !== null && position !== null;
  const before = isComparable && atMs - previous.reading.atMs <= LONGEST_INTERVAL_MS ? previous : undefined;
  const samples: SlotSample[] = [];
  // Our slots in the server's other databases have samplers of their own.
  const neighbours = reading.otherDatabaseSlots.filter(({ name }) => !isSlotOfAny(ownPipelineIds, name));
  // On a standby, a slot with a pipeline's name is a copy or a leftover, and says nothing about the pipeline.
  const here = reading.slots.filter(({ name }) => !reading.recovery || !isSlotOfAny(ownPipelineIds, name));
  for (const slot of [...here, ...neighbours]) {
    const {
      name,
      status,
      waitingToSyncBytes,
      lagMs,
      isLagLowerBound,
      retainedBytes,
      walRetentionRemainingBytes: remaining,
    } = measureSlot(slot, reading, { trail });
    next.lagsMs[name] = lagMs;
    if (isLagLowerBound) next.lowerBoundLags.push(name);
    const [key, { restartPosition }] = [slotTrendKey(name), slot];
    if (position !== null && restartPosition !== null) {
      const sample = { ...slot, restartPosition, atMs, position, lagMs, writerXid: reading.oldestWriter?.xid };
      next.trends[key] = extendTrend(memory.trends[key], sample);
    }
    // A table-sync slot has a history for the sake of its table's incident. One that only serves a snapshot has none.
    if (slot.temporary && isSlotOfAny(ownPipelineIds, name)) continue;
    samples.push({
      slotName: name,
      waitingToSyncBytes,
      // WAL that is first seen after a gap has an unknown age.
      lagMs: isLagLowerBound && lagMs === 0 ? null : lagMs,
      exactLagMs: isLagLowerBound ? null : lagMs,
      retainedBytes,
      // A chart has to show the fall to nothing, not end at the last good figure.
      walRetentionRemainingBytes: status === 'lost' ? 0 : remaining === 'unlimited' ? null : remaining,
      measuredMs: growth(atMs, before?.reading.atMs),
      sourceWalBytes: growth(position, before?.reading.position),
      confirmedBytes: growth(slot.confirmedPosition, before && slotsBefore.get(name)?.confirmedPosition),
      rowsApplied: growth(rowsApplied.get(name), before?.rowsApplied.get(name)),
    });
  }
  return { memory: next, samples };
}

/** The standbys that are connected. One that has gone leaves a gap. */
export function sampleReplicas(known: KnownReplica[], reading: SourceReading, trail: WalTrail): ReplicaSample[] {
  return matchReplicas(known, reading).flatMap(({ sender, ...replica }) =>
    sender ? { ...replica, timeline: reading.cluster.timeline, ...measureLag(sender, reading, trail) } : [],
  );
}

/** A standby's replay is followed as a slot's confirmations are. */
export function replicaTrends(
  known: SlotTrends,
  { atMs, position }: SourceReading,
  samples: ReplicaSample[],
): SlotTrends {
  const trends: SlotTrends = {};
  for (const { id, replayLagBytes, replayLagMs: lagMs } of samples) {
    if (position === null || replayLagBytes === null) continue;
    const [key, replayed] = [replicaTrendKey(id), position - replayLagBytes];
    const sample = { atMs, position, active: true, confirmedPosition: replayed, restartPosition: replayed, lagMs };
    trends[key] = extendTrend(known[key], sample);
  }
  return trends;
}
