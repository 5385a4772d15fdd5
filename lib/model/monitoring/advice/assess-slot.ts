import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { hasEnoughSamples } from '../forecast';
import { stricter, worstAndDangers, worstFirst, type Assessment, type Verdict } from './assessment';
import { behindForMs, lagGrowing, stalled } from './lag';
import { budgetAtRisk } from './budget';
import { slotAtRisk, slotLost, walPilingUp } from './retention';
import type { SlotFacts } from './slot-facts';
import { heldByTransaction, vacuumHeldBack } from './transactions';

export const SLOT_CODES = [
  'slot_lost',
  'slot_at_risk',
  'held_by_transaction',
  'wal_piling_up',
  'stalled',
  'lag_growing',
  'vacuum_held_back',
];

/** Of the source's own limit and the WAL budget, the finding speaks of the worse, or else of the one that is nearer. */
function firstLimit(facts: SlotFacts, limits: Thresholds, reason: Verdict | undefined): Verdict | undefined {
  const { retainedBytes, walRetentionRemainingBytes: remaining } = facts.slot;
  const [ofSource, ofBudget] = [slotAtRisk(facts, limits, reason), budgetAtRisk(facts, limits, reason)];
  const isSourceNearer =
    typeof remaining === 'number' && (retainedBytes ?? 0) + remaining <= (facts.budget?.bytes ?? Infinity);
  return worstFirst(isSourceNearer ? [ofSource, ofBudget] : [ofBudget, ofSource])[0];
}

/** They all follow from the slot not moving on. Among equally severe ones, the earlier says most. */
function symptoms(facts: SlotFacts, limits: Thresholds): Verdict[] {
  const [held, stall] = [heldByTransaction(facts, limits), stalled(facts, limits)];
  return worstFirst([
    firstLimit(facts, limits, held ?? stall),
    held,
    walPilingUp(facts, limits),
    stall,
    lagGrowing(facts, limits),
    vacuumHeldBack(facts, limits),
  ]);
}

/** What may well be going on still, although the samples do not show it just now. */
function undecided(facts: SlotFacts, { lagSeconds, stallSeconds }: Thresholds): string[] {
  const { slot, reading, trend, oldestWriter } = facts;
  const isUnsampled = !hasEnoughSamples(trend);
  const isStill = !slot.connected || (slot.lagMs ?? Infinity) > 0;
  const lacksForecast = slot.walRetentionRemainingBytes === 'unlimited' ? !trend && !!facts.budget?.bytes : isUnsampled;
  // Lag that has only stopped growing is not over until it is worked off.
  const isBehind =
    behindForMs(facts) >= Math.min(lagSeconds, stallSeconds) * 500 ||
    (slot.lagMs === null && !!slot.waitingToSyncBytes);
  return [
    ...(isBehind ? ['lag_growing', 'stalled'] : []),
    ...(isStill && lacksForecast ? ['slot_at_risk'] : []),
    ...(isUnsampled && !slot.connected ? ['wal_piling_up'] : []),
    ...(reading?.blocker || (isUnsampled && oldestWriter) ? ['held_by_transaction'] : []),
  ];
}

/** `explained` holds the codes whose cause another finding already gives. */
export function assessSlot(facts: SlotFacts, limits: Thresholds, explained: string[] = []): Assessment {
  if (facts.slot.status === 'lost') return { verdicts: [slotLost(facts)], openCodes: SLOT_CODES };
  if (!facts.reading) return { verdicts: [], openCodes: [] };
  const verdicts = symptoms(facts, limits).filter(({ code }) => !explained.includes(code));
  const near = symptoms(facts, stricter(limits)).map(({ code }) => code);
  return { verdicts: worstAndDangers(verdicts), openCodes: [...near, ...undecided(facts, limits)] };
}
