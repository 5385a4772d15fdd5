import type { Slot } from '@/lib/model/api/pipeline';
import { SILENCE_LIMIT_MS } from '@/lib/model/pipeline-state';
import { matchReplicas, measureReplica, type KnownReplica, type MeasuredReplica } from '@/lib/model/replicas';
import { growthBytesPerSecond } from '@/lib/model/retention-trend';
import type { SlotFacts } from '@/lib/model/slot-findings';
import { measureSlot, unknownSlot } from '@/lib/model/slot-metrics';
import { selectSourceMemories, type SourceMemory } from '@/lib/store/history';
import { selectKnownReplicas } from '@/lib/store/replicas';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { readLive, type LiveReading } from './live-readings';

/** A source as it is now, and what the sampler remembers of the time before. */
export type SourceObservation = LiveReading & {
  source: SourceRow;
  /** Absent unless a sampler is at work. */
  memory: SourceMemory | undefined;
  knownReplicas: KnownReplica[];
};

export async function observeSources(
  store: Store,
  sources: SourceRow[],
  read = readLive,
): Promise<SourceObservation[]> {
  const [replicas, memories, readings] = await Promise.all([
    selectKnownReplicas(
      store.db,
      sources.map(({ id }) => id),
    ),
    selectSourceMemories(
      store.db,
      sources.map(({ id }) => id),
    ),
    Promise.all(sources.map(async (source) => ({ source, ...(await read(store, source)) }))),
  ]);
  const recent = memories.filter(({ sampledAt }) => Date.now() - sampledAt.getTime() <= SILENCE_LIMIT_MS);
  return readings.map((live) => ({
    ...live,
    memory: recent.find(({ sourceId }) => sourceId === live.source.id),
    knownReplicas: replicas.filter(({ sourceId }) => sourceId === live.source.id),
  }));
}

/** Its standbys, those that have gone included. */
export function observedReplicas({ knownReplicas, reading, memory }: SourceObservation): MeasuredReplica[] {
  return matchReplicas(knownReplicas, reading).map((one) => measureReplica(one, reading, memory?.trail ?? null));
}

export function observedSlot(
  { reading, memory }: SourceObservation,
  name: string,
  checkedInAt: Date | string | null,
): Slot {
  const slot = reading?.slots.find((one) => one.name === name);
  if (!reading || !slot) return unknownSlot(name);
  const reportedCheckInMs = checkedInAt === null ? null : Date.now() - new Date(checkedInAt).getTime();
  return measureSlot(slot, reading, { trail: memory?.trail ?? null, reportedCheckInMs });
}

export function slotFacts({ memory }: SourceObservation, slot: Slot, use: SlotFacts['use']): SlotFacts {
  const [, trend = []] = Object.entries(memory?.trends ?? {}).find(([name]) => name === slot.name) ?? [];
  return { slot, use, growthBytesPerSecond: growthBytesPerSecond(trend, Date.now(), slot.retainedBytes ?? 0) };
}
