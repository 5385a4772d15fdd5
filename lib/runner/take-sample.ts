import { SAMPLE_EVERY_MS } from '@/lib/model/history-ranges';
import { matchReplicas, measureLag, type KnownReplica } from '@/lib/model/replicas';
import { allSlots, measureSlot, type SourceReading } from '@/lib/model/slot-metrics';
import { isSlotOfAny } from '@/lib/model/slot-names';
import { extendTrend, replicaTrendKey, slotTrendKey, type SlotTrends } from '@/lib/model/slot-trend';
import { extendTrail, type WalTrail } from '@/lib/model/wal-trail';
import type { SlotSample, SourceMemory } from '@/lib/store/history';
import type { ReplicaSample } from '@/lib/store/replicas';

/** Amounts measured over a longer break would be drawn as if they had all come in one bucket. */
const LONGEST_INTERVAL_MS = 6 * SAMPLE_EVERY_MS;

export interface Observation {
  reading: SourceReading;
  /** Rows applied so far, by the name of each pipeline's main slot. */
  rowsApplied: Map<string, number>;
  /** Of their slots, only the main ones get a history. */
  ownPipelineIds: string[];
}

function growth(now: number | null | undefined, before: number | null | undefined): number {
  return typeof now === 'number' && typeof before === 'number' ? Math.max(0, now - before) : 0;
}

export function takeSample(
  memory: Pick<SourceMemory, 'sourceId' | 'trail' | 'trends'>,
  { reading, rowsApplied, ownPipelineIds }: Observation,
  previous: Observation | undefined,
): { memory: SourceMemory; samples: SlotSample[] } {
  const { atMs, position } = reading;
  const oldestConfirmed = Math.min(
    ...allSlots(reading).map((slot) => slot.confirmedPosition ?? position),
    ...reading.senders.map((sender) => sender.replayPosition ?? position),
  );
  const slotsBefore = new Map(previous && allSlots(previous.reading).map((slot) => [slot.name, slot]));
  const trail = extendTrail(memory.trail, atMs, position, oldestConfirmed);
  const next: SourceMemory = { sourceId: memory.sourceId, sampledAt: new Date(atMs), trail, trends: {}, lagsMs: {} };
  const before = previous && atMs - previous.reading.atMs <= LONGEST_INTERVAL_MS ? previous : undefined;
  const samples: SlotSample[] = [];
  // Our slots in the server's other databases have samplers of their own.
  const neighbours = reading.otherDatabaseSlots.filter(({ name }) => !isSlotOfAny(ownPipelineIds, name));
  for (const slot of [...reading.slots, ...neighbours]) {
    const {
      name,
      waitingToSyncBytes,
      lagMs,
      retainedBytes,
      walRetentionRemainingBytes: remaining,
    } = measureSlot(slot, reading, { trail });
    next.lagsMs[name] = lagMs;
    const [key, { restartPosition }] = [slotTrendKey(name), slot];
    if (restartPosition !== null) {
      const sample = { ...slot, restartPosition, atMs, position, lagMs, writerXid: reading.oldestWriter?.xid };
      next.trends[key] = extendTrend(memory.trends[key], sample);
    }
    if (!rowsApplied.has(name) && isSlotOfAny(ownPipelineIds, name)) continue;
    samples.push({
      slotName: name,
      waitingToSyncBytes,
      lagMs,
      retainedBytes,
      // A chart has to show the fall to nothing, not end at the last good figure.
      walRetentionRemainingBytes: slot.walStatus === 'lost' ? 0 : remaining === 'unlimited' ? null : remaining,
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
    sender ? { ...replica, ...measureLag(sender, reading, trail) } : [],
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
    if (replayLagBytes === null) continue;
    const [key, replayed] = [replicaTrendKey(id), position - replayLagBytes];
    const sample = { atMs, position, active: true, confirmedPosition: replayed, restartPosition: replayed, lagMs };
    trends[key] = extendTrend(known[key], sample);
  }
  return trends;
}
