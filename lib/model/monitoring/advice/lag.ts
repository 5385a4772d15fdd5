import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { formatByteRate, formatRoughDuration } from '@/lib/model/format';
import { lagGrowth, type LagGrowth } from '../forecast';
import { heldForMs } from '../slot-trend';
import type { Verdict } from './assessment';
import { describeEvidence, measuredBottleneck, tablesInEvidence } from './bottleneck';
import { cure, describeLag, type SlotFacts } from './slot-facts';

/** An idle source still writes a little WAL, and many consumers confirm nothing until a row of theirs changes. */
const LEAST_FOREIGN_BYTES = 1024 ** 2;
const SILENT_AFTER_MS = 60_000;
const SHORTEST_SPAN_MS = 10_000;
const BURST_FACTOR = 2;
/** Many consumers connect only to sync. These multiply the threshold for one that is away. */
const AWAY = { noted: 5, warned: 60 };

type Cause = Pick<Verdict, 'message' | 'nextStep'> & { label: string };

/** How long WAL has been waiting for a consumer that should be following it. Zero for any other slot. */
export function behindForMs({ slot, use, caughtUp, reading }: SlotFacts): number {
  const waiting = slot.waitingToSyncBytes ?? 0;
  const isFollowing =
    use === 'main' ? !caughtUp : use === 'foreign' && !reading?.temporary && waiting >= LEAST_FOREIGN_BYTES;
  return isFollowing && waiting > 0 ? (slot.lagMs ?? 0) : 0;
}

function isSilent({ slot }: SlotFacts): boolean {
  return (slot.lastCheckInMs ?? 0) > SILENT_AFTER_MS;
}

/** Postgres sends a transaction when it commits, and spills one that is large to disk until then. */
function hasLargeTransaction({ trend }: SlotFacts, sinceMs: number): boolean {
  return (trend?.spilledAtMs ?? -Infinity) >= sinceMs - SILENT_AFTER_MS;
}

const LARGE_TRANSACTION: Cause = {
  label: 'a large transaction',
  message:
    'The source has decoded a transaction too large for memory, and none of it is confirmed until all is applied.',
  nextStep: 'Let it finish, as a restart would begin that transaction again. Split such writes into smaller ones.',
};

function likelyCause(facts: SlotFacts, growth: LagGrowth, spanMs: number): Cause {
  const { slot, use, isStopped, trend, nowMs, evidence } = facts;
  const who = use === 'main' ? 'pipeline' : 'consumer';
  const { sourceBytesPerSecond: written, confirmedBytesPerSecond: confirmed } = growth;
  if (!slot.connected) {
    const label = isStopped ? 'the pipeline is stopped' : `the ${who} is disconnected`;
    const message = `The source writes ${formatByteRate(written)} of WAL, and nothing reads it.`;
    return { label, message, nextStep: `${cure(facts)}.` };
  }
  if (isSilent(facts)) {
    return {
      label: `the ${who} has stopped answering`,
      message: 'It is still connected, but has not checked in for over a minute.',
      nextStep: `Check the network between the two, then restart the ${who}.`,
    };
  }
  const rates = `The source writes ${formatByteRate(written)} of WAL, and ${formatByteRate(confirmed)} is confirmed`;
  const bottleneck = measuredBottleneck(evidence);
  // A lock is the cause whatever the source is doing.
  if (bottleneck && evidence?.bottleneck === 'locked') return { ...bottleneck, message: `${rates}.` };
  if (hasLargeTransaction(facts, nowMs - spanMs)) return LARGE_TRANSACTION;
  // Rates over a time in which nothing read the slot say nothing of how fast the pipeline is.
  const connectedMs = heldForMs(trend?.active, true, nowMs);
  if (use === 'main' && connectedMs < Math.min(spanMs, nowMs - (trend?.points[0]?.[0] ?? nowMs))) {
    return {
      label: 'the pipeline was disconnected',
      message: `It connected again ${formatRoughDuration(connectedMs)} ago, and has yet to work off what was written meanwhile.`,
      nextStep: 'Let it catch up. If it keeps disconnecting, read its log.',
    };
  }
  const usual = trend?.usualBytesPerSecond ?? Infinity;
  if (written >= BURST_FACTOR * usual && confirmed >= usual && confirmed > 0) {
    const lasting = bottleneck ? ` If it lasts, the limit is ${bottleneck.limit}. ${bottleneck.nextStep}` : '';
    return {
      label: 'a write burst',
      message: `${rates}. It usually writes ${formatByteRate(usual)}.`,
      nextStep: `Let the burst pass, or slow the job behind it if retention runs short.${lasting}`,
    };
  }
  if (bottleneck) return { ...bottleneck, message: `${rates}.` };
  return {
    label: use === 'main' ? 'the pipeline is not keeping up' : 'a slow consumer',
    message: `${rates}.`,
    nextStep:
      use === 'main'
        ? "See where its time went on the pipeline's page, and read its log."
        : 'Check the consumer, and whatever it writes to.',
  };
}

export function lagGrowing(facts: SlotFacts, { lagSeconds }: Thresholds): Verdict | undefined {
  const { slot, use, trend } = facts;
  const [limitMs, behindMs] = [lagSeconds * 1000, behindForMs(facts)];
  const isAway = use === 'foreign' && !slot.connected;
  if (behindMs < limitMs * (isAway ? AWAY.noted : 1)) return undefined;
  const spanMs = Math.max(limitMs, SHORTEST_SPAN_MS);
  const growth = lagGrowth(trend, spanMs);
  if (!growth) return undefined;
  const { label, message, nextStep } = likelyCause(facts, growth, spanMs);
  const lag = `The slot ${slot.name} is ${describeLag(behindMs, slot.isLagLowerBound)} behind.`;
  return {
    code: 'lag_growing',
    severity: isAway && behindMs < limitMs * AWAY.warned ? 'info' : 'warning',
    title: `Lag is growing: ${label}`,
    message: [lag, message, ...describeEvidence(slot.connected ? facts.evidence : undefined)].join(' '),
    tables: slot.connected ? tablesInEvidence(facts.evidence) : undefined,
    nextStep,
    slot: slot.name,
  };
}

export function stalled(facts: SlotFacts, { stallSeconds }: Thresholds): Verdict | undefined {
  const { slot, reading, trend, nowMs, use } = facts;
  const stillMs = Math.min(
    behindForMs(facts),
    heldForMs(trend?.active, true, nowMs),
    heldForMs(trend?.confirmed, reading?.confirmedPosition ?? null, nowMs),
  );
  if (!slot.connected || isSilent(facts) || stillMs < stallSeconds * 1000) return undefined;
  const presence = slot.lastCheckInMs === null ? 'connected' : 'connected and checking in';
  const stall = `The slot ${slot.name} is ${presence}, but has confirmed nothing for ${formatRoughDuration(stillMs)} while WAL waits.`;
  const isLarge = hasLargeTransaction(facts, nowMs - stillMs);
  const nextStep =
    use === 'main'
      ? (measuredBottleneck(facts.evidence)?.nextStep ??
        'Look for a blocked or very slow write in the destination, then restart the pipeline.')
      : "Check the consumer's own logs. If its tables are only quiet, turn on its heartbeat so that it keeps confirming.";
  return {
    code: 'stalled',
    severity: 'warning',
    title: use === 'main' ? 'The pipeline has stalled' : 'A consumer has stalled',
    message: [stall, ...(isLarge ? [LARGE_TRANSACTION.message] : []), ...describeEvidence(facts.evidence)].join(' '),
    tables: tablesInEvidence(facts.evidence),
    nextStep: isLarge ? LARGE_TRANSACTION.nextStep : nextStep,
    slot: slot.name,
  };
}
