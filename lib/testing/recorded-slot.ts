import type { SlotFacts } from '@/lib/model/monitoring/advice/slot-facts';
import { SAMPLE_EVERY_MS } from '@/lib/model/monitoring/history-ranges';
import { measureSlot, type SlotReading, type SourceReading } from '@/lib/model/monitoring/slot-metrics';
import { slotTrendKey } from '@/lib/model/monitoring/slot-trend';
import { takeSample } from '@/lib/runner/take-sample';

export const MB = 1024 ** 2;

export interface Stretch {
  seconds: number;
  /** Both in MB a second. With no `reads`, the consumer is disconnected. */
  writes: number;
  reads?: number;
  confirmsEverySeconds?: number;
  /** Laid over each reading. */
  slot?: Partial<SlotReading>;
  source?: Partial<SourceReading>;
}

/** As in Postgres, a slot's restart position follows its confirmations in steps, one step behind. */
const RESTART_STEP_MS = 15_000;

/** Plays a source and one consumer through the real sampler, and gives the slot's facts at every sample. */
export function recordSlot(stretches: Stretch[], use: SlotFacts['use'] = 'main', limitMb?: number): SlotFacts[] {
  const name = use === 'main' || use === 'table_sync' ? `tailrace_1_${use}` : 'theirs';
  const facts: SlotFacts[] = [];
  let memory: Parameters<typeof takeSample>[0] = { sourceId: '1', trail: [], trends: {} };
  let [atMs, position, read, confirmed, nextRestart, restart] = [0, 0, 0, 0, 0, 0];
  for (const { seconds, writes, reads, confirmsEverySeconds = 0.5, slot: more, source } of stretches) {
    for (const endMs = atMs + seconds * 1000; atMs < endMs;) {
      atMs += SAMPLE_EVERY_MS;
      position += Math.round((writes * MB * SAMPLE_EVERY_MS) / 1000);
      read = Math.min(position, read + Math.round(((reads ?? 0) * MB * SAMPLE_EVERY_MS) / 1000));
      if (atMs % (confirmsEverySeconds * 1000) === 0) confirmed = read;
      if (reads && !source?.oldestWriter && atMs % RESTART_STEP_MS === 0)
        [restart, nextRestart] = [nextRestart, confirmed];
      const safeWalBytes = limitMb === undefined ? null : limitMb * MB - (position - restart);
      const slot = {
        ...{ name, kind: 'logical', active: reads !== undefined, replyAgeMs: reads === undefined ? null : 1000 },
        ...{ confirmedPosition: confirmed, restartPosition: restart, safeWalBytes },
        walStatus: (safeWalBytes ?? 1) > 0 ? 'reserved' : 'unreserved',
        ...more,
      } as SlotReading;
      const nobodyElse = { otherDatabaseSlots: [], senders: [], oldestWriter: null };
      const reading = { atMs, position, slots: [slot], ...nobodyElse, ...source } as SourceReading;
      ({ memory } = takeSample(memory, { reading, rowsApplied: new Map(), ownPipelineIds: [] }, undefined));
      const trend = memory.trends[slotTrendKey(name)];
      const measured = measureSlot(slot, reading, { trail: memory.trail, trend });
      facts.push({ slot: measured, reading: slot, trend, oldestWriter: reading.oldestWriter, nowMs: atMs, use });
    }
  }
  return facts;
}
