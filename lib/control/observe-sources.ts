import type { Slot } from '@/lib/model/api/pipeline';
import { SILENCE_LIMIT_MS } from '@/lib/model/pipeline-state';
import { growthBytesPerSecond } from '@/lib/model/retention-trend';
import type { SlotFacts } from '@/lib/model/slot-findings';
import { measureSlot, unknownSlot } from '@/lib/model/slot-metrics';
import { selectSourceMemories, type SourceMemory } from '@/lib/store/history';
import type { SourceRow } from '@/lib/store/sources';
import type { Store } from '@/lib/store/store';
import { readLive, type LiveReading } from './live-readings';

/** A source as it is now, and what the sampler remembers of the time before. */
export type SourceObservation = LiveReading & {
  source: SourceRow;
  /** Absent unless a sampler is at work. */
  memory: SourceMemory | undefined;
};

export async function observeSources(store: Store, sources: SourceRow[]): Promise<SourceObservation[]> {
  const [memories, readings] = await Promise.all([
    selectSourceMemories(
      store.db,
      sources.map(({ id }) => id),
    ),
    Promise.all(sources.map(async (source) => ({ source, ...(await readLive(store, source)) }))),
  ]);
  const recent = memories.filter(({ sampledAt }) => Date.now() - sampledAt.getTime() <= SILENCE_LIMIT_MS);
  return readings.map((live) => ({ ...live, memory: recent.find(({ sourceId }) => sourceId === live.source.id) }));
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
