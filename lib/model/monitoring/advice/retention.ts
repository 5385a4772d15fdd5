import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { formatBytes, formatRoughDuration } from '@/lib/model/format';
import { isPipelineSlot } from '@/lib/model/pipelines/slot-names';
import { AFTER_DROP, describeDrop } from '@/lib/model/wal-budget/dropped-slot';
import { GONE_AFTER_MS, retentionGrowth, runsOutInMs } from '../forecast';
import { describeInvalidation, SLOT_MISSING, type Invalidation } from '../slot-invalidation';
import { heldForMs } from '../slot-trend';
import type { Verdict } from './assessment';
import { cure, SLOT_NAMES, type SlotFacts } from './slot-facts';

const MB = 1024 ** 2;
const MINUTE_MS = 60_000;
/** Of the pile that is a warning, the share from which a growing one is worth a note. */
const PILE_NOTED_SHARE = 1 / 16;

const AFTER_LOSS: Record<SlotFacts['use'], string> = {
  main: 'Recreate the slot, which repairs every table by writing the rows that differ, or copies one that cannot be repaired. A paused one waits until it is resumed.',
  table_sync: 'Resume its table, which is then repaired or copied. Other tables are not affected.',
  temporary: 'Nothing needs doing: it served only a snapshot, and goes by itself.',
  standby: 'Unless the standby can get the missing WAL from an archive, rebuild it from a new base backup.',
  foreign: 'Drop the slot, and have its consumer start over with a new one and a new copy.',
};

function whyLost({ reading, dropped }: SlotFacts): Invalidation {
  if (dropped) return { cause: describeDrop(dropped), prevention: AFTER_DROP };
  return reading?.invalidation ? describeInvalidation(reading.invalidation) : { cause: SLOT_MISSING };
}

export function slotLost(facts: SlotFacts): Verdict {
  const { slot, use } = facts;
  const { cause, prevention } = whyLost(facts);
  return {
    code: 'slot_lost',
    severity: use === 'table_sync' ? 'warning' : use === 'temporary' ? 'info' : 'critical',
    title: `${SLOT_NAMES[use]} is lost`,
    message: `Replication cannot continue from the slot ${slot.name}. ${cause}`,
    nextStep: prevention && use !== 'temporary' ? `${AFTER_LOSS[use]} ${prevention}` : AFTER_LOSS[use],
    slot: slot.name,
  };
}

/** How near a slot is to a limit on its WAL. Undefined while it is clear of the thresholds. */
export function riskOf(
  usedPercent: number,
  leftMs: number | null,
  limits: Thresholds,
): 'warning' | 'critical' | undefined {
  const exceeds = (percent: number, minutes: number): boolean =>
    usedPercent >= percent || (leftMs ?? Infinity) < minutes * MINUTE_MS;
  const soonMinutes = Math.max(limits.lossWarningMinutes, limits.lossCriticalMinutes);
  if (!exceeds(limits.retentionWarningPercent, soonMinutes)) return undefined;
  return exceeds(limits.retentionCriticalPercent, limits.lossCriticalMinutes) ? 'critical' : 'warning';
}

/** `reason` is the finding that this one takes the place of. */
export function slotAtRisk(facts: SlotFacts, limits: Thresholds, reason?: Verdict): Verdict | undefined {
  const { name, status, retainedBytes, walRetentionRemainingBytes: remaining } = facts.slot;
  if (typeof remaining !== 'number') return undefined;
  const retained = retainedBytes ?? 0;
  const usedPercent = status === 'unreserved' ? 100 : (100 * retained) / Math.max(1, retained + remaining);
  // The slot's own `lostInMs` may be its budget's.
  const canRunOut = remaining > 0 && facts.slot.lostInMs !== null;
  const lostInMs = canRunOut ? runsOutInMs(remaining, facts.trend, isPipelineSlot(name)) : null;
  const severity = riskOf(usedPercent, lostInMs, limits);
  if (!severity) return undefined;
  const forecast =
    lostInMs === null ? '' : ` At the fastest recent rate it is lost in ${formatRoughDuration(lostInMs)}.`;
  const evidence =
    status === 'unreserved'
      ? `The slot ${name} is past max_slot_wal_keep_size. The source's next checkpoint can remove WAL that it still needs.`
      : `The slot ${name} has used ${Math.floor(usedPercent)}% of the WAL that the source will keep for it.${forecast}`;
  return {
    code: 'slot_at_risk',
    severity,
    title: `${SLOT_NAMES[facts.use]} is at risk`,
    message: reason ? `${evidence} ${reason.message}` : evidence,
    nextStep: `${reason?.nextStep ?? `${cure(facts)}.`} Raising max_slot_wal_keep_size buys time.`,
    slot: name,
  };
}

export function walPilingUp(facts: SlotFacts, limits: Thresholds): Verdict | undefined {
  const { slot, trend, nowMs, use, budget } = facts;
  if (slot.walRetentionRemainingBytes !== 'unlimited' || slot.connected !== false) return undefined;
  if (heldForMs(trend?.active, false, nowMs) < GONE_AFTER_MS) return undefined;
  const retained = slot.retainedBytes ?? 0;
  const share = retained / (limits.walPileMb * MB);
  const isGrowing = retentionGrowth(trend, isPipelineSlot(slot.name)) !== null;
  // A slot is disconnected all through its table's copy or repair, which is no news.
  if (share < 1 && (!isGrowing || share < PILE_NOTED_SHARE || use === 'table_sync')) return undefined;
  const end = budget?.isEnforced
    ? `A runner drops it past the WAL budget of ${formatBytes(budget.bytes ?? 0)}.`
    : "With no limit set, it can fill the source's disk.";
  const protection = budget?.isEnforced
    ? "Check that the source's disk has room for the budget."
    : `Setting max_slot_wal_keep_size${budget ? ', or a figure for the WAL budget,' : ''} protects the disk.`;
  return {
    code: 'wal_piling_up',
    severity: share >= 1 ? 'warning' : 'info',
    title: 'WAL is piling up on the source',
    message: `The slot ${slot.name} is not connected and retains ${formatBytes(retained)}, which ${isGrowing ? 'keeps growing' : 'grows with every write'}. ${end}`,
    nextStep: `${cure(facts)}. ${protection}`,
    slot: slot.name,
  };
}
