import type { Finding, Slot } from './api/pipeline';
import { formatBytes, formatRoughDuration } from './format';

const WARNING_SHARE = 0.75;
const CRITICAL_SHARE = 0.9;
const WARNING_WITHIN_MS = 3_600_000;
const CRITICAL_WITHIN_MS = 600_000;
const PILE_NOTICED_BYTES = 64 * 1024 ** 2;
const PILE_WARNING_BYTES = 1024 ** 3;

/** A finding before it is known whose it is. */
export type Verdict = Omit<Finding, 'pipelineId' | 'sourceId'>;

export interface SlotFacts {
  slot: Slot;
  /** Of its retained WAL; null unless that has been rising steadily. */
  growthBytesPerSecond: number | null;
  use: 'main' | 'table_sync' | 'foreign';
}

const NAMES: Record<SlotFacts['use'], string> = {
  main: 'The replication slot',
  table_sync: 'A table-sync slot',
  foreign: "Another consumer's slot",
};

function cure({ slot, use }: SlotFacts): string {
  if (use === 'table_sync') return 'Fix or resume the table that uses it';
  if (use === 'foreign')
    return slot.connected ? 'Find out why its consumer is behind' : 'Reconnect its consumer or drop the slot';
  return slot.connected ? 'Check the logs for a slow or failing destination' : 'Get the pipeline running';
}

function atRisk(facts: SlotFacts, remaining: number): Verdict | undefined {
  const { slot, growthBytesPerSecond, use } = facts;
  const retained = slot.retainedBytes ?? 0;
  const usedShare = slot.status === 'unreserved' ? 1 : retained / Math.max(1, retained + remaining);
  // A consumer that has confirmed everything lets go of its WAL at the source's next checkpoint or sooner.
  const isDraining = slot.connected && slot.waitingToSyncBytes === 0;
  const lostInMs = growthBytesPerSecond && !isDraining ? (remaining / growthBytesPerSecond) * 1000 : Infinity;
  if (usedShare < WARNING_SHARE && lostInMs > WARNING_WITHIN_MS) return undefined;
  const forecast =
    lostInMs < 24 * WARNING_WITHIN_MS ? ` At the recent rate it is lost in ${formatRoughDuration(lostInMs)}.` : '';
  return {
    code: 'slot_at_risk',
    severity: usedShare >= CRITICAL_SHARE || lostInMs <= CRITICAL_WITHIN_MS ? 'critical' : 'warning',
    title: `${NAMES[use]} is at risk`,
    message:
      slot.status === 'unreserved'
        ? `${slot.name} is past max_slot_wal_keep_size. The source's next checkpoint can remove WAL that it still needs.`
        : `${slot.name} has used ${Math.floor(usedShare * 100)}% of the WAL that the source will keep for it.${forecast}`,
    nextStep: `${cure(facts)}. Raising max_slot_wal_keep_size buys time.`,
    slot: slot.name,
  };
}

function pilingUp(facts: SlotFacts): Verdict | undefined {
  const { slot, growthBytesPerSecond } = facts;
  const retained = slot.retainedBytes ?? 0;
  if (slot.connected !== false || growthBytesPerSecond === null || retained < PILE_NOTICED_BYTES) return undefined;
  return {
    code: 'wal_piling_up',
    severity: retained >= PILE_WARNING_BYTES ? 'warning' : 'info',
    title: 'WAL is piling up on the source',
    message: `${slot.name} is not connected and retains ${formatBytes(retained)}, which keeps growing. With no limit set, it can fill the source's disk.`,
    nextStep: `${cure(facts)}. Setting max_slot_wal_keep_size protects the disk.`,
    slot: slot.name,
  };
}

/** The danger that a slot is in, or that it puts its source in. */
export function judgeRetention(facts: SlotFacts): Verdict | undefined {
  const remaining = facts.slot.walRetentionRemainingBytes;
  if (remaining === null) return undefined;
  return remaining === 'unlimited' ? pilingUp(facts) : atRisk(facts, remaining);
}
