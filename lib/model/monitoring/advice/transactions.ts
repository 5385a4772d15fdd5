// A transaction is named by its process and never by its query, which may quote rows.
import type { Thresholds } from '@/lib/model/alerts/thresholds';
import { formatCompactCount, formatRoughDuration } from '@/lib/model/format';
import type { OpenTransaction } from '../slot-metrics';
import { heldForMs } from '../slot-trend';
import type { Verdict } from './assessment';
import { cure, SLOT_NAMES, type SlotFacts } from './slot-facts';

/** Every new slot waits for the transactions then open, which usually takes a moment. */
const CREATION_WAIT_MS = 10_000;
/** One that began long ago may have made its first write only now. */
const WRITING_FOR_MS = 60_000;
const LEAST_HELD_BYTES = 16 * 1024 ** 2;
/** Half-way to where Postgres refuses all writes. */
const DANGEROUS_AGE = 1_000_000_000;

type Words = Pick<Verdict, 'message' | 'nextStep'>;

function describeTransaction({ pid, xid, isIdle, isPipeline }: OpenTransaction, age: string): Words {
  if (pid === null) {
    return {
      message: `The prepared transaction ${xid} has been open for ${age}.`,
      nextStep: 'Find it in pg_prepared_xacts, and commit it or roll it back.',
    };
  }
  // Ending a pipeline's transaction would only make it do the same work again.
  if (isPipeline) {
    return {
      message: `Process ${pid}, a pipeline that writes to this same server, has had a transaction open for ${age}, as for the copy of a large table.`,
      nextStep: 'Let it finish, or pause the table that is being copied.',
    };
  }
  return {
    message: `Process ${pid} has had a transaction open for ${age}${isIdle ? ', and is idle' : ''}.`,
    nextStep: `Have it commit, or roll it back with select pg_terminate_backend(${pid}).`,
  };
}

function held(transaction: OpenTransaction, seenForMs: number, title: string, effect: string): Omit<Verdict, 'slot'> {
  const { ageMs } = transaction;
  // Without pg_monitor, its age is known only as far back as it has been seen.
  const age = ageMs === null ? `${formatRoughDuration(seenForMs)} or more` : formatRoughDuration(ageMs);
  const { message, nextStep } = describeTransaction(transaction, age);
  return { code: 'held_by_transaction', severity: 'warning', title, message: `${message} ${effect}`, nextStep };
}

export function heldByTransaction(facts: SlotFacts, { transactionSeconds }: Thresholds): Verdict | undefined {
  const { slot, reading, trend, oldestWriter, nowMs } = facts;
  const limitMs = transactionSeconds * 1000;
  if (reading?.blocker) {
    const waitedMs = heldForMs(trend?.confirmed, null, nowMs);
    if (waitedMs < Math.min(CREATION_WAIT_MS, limitMs)) return undefined;
    const effect = `The slot ${slot.name} cannot be created until it ends.`;
    return { ...held(reading.blocker, waitedMs, 'An open transaction blocks a new slot', effect), slot: slot.name };
  }
  if (!oldestWriter || reading?.kind !== 'logical' || !slot.connected) return undefined;
  const seenMs = heldForMs(trend?.writer, oldestWriter.xid, nowMs);
  const heldBytes = (slot.retainedBytes ?? 0) - (slot.waitingToSyncBytes ?? Infinity);
  const isOld = (oldestWriter.ageMs ?? seenMs) >= limitMs && seenMs >= Math.min(WRITING_FOR_MS, limitMs);
  if (!isOld || heldBytes < LEAST_HELD_BYTES) return undefined;
  const effect = 'Until it ends, logical slots keep all WAL written since, even what is confirmed.';
  return { ...held(oldestWriter, seenMs, 'An open transaction is holding WAL', effect), slot: slot.name };
}

export function vacuumHeldBack(facts: SlotFacts, { vacuumAgeTransactions }: Thresholds): Verdict | undefined {
  const { slot, reading, use } = facts;
  const [xminAge, catalogAge] = [reading?.xminAge ?? 0, reading?.catalogXminAge ?? 0];
  const age = Math.max(xminAge, catalogAge);
  if (age < vacuumAgeTransactions) return undefined;
  const [column, tables] = xminAge >= catalogAge ? ['xmin', 'any table'] : ['catalog_xmin', 'the system catalogs'];
  const isByQueries = column === 'xmin' && reading?.kind === 'physical' && slot.connected;
  return {
    code: 'vacuum_held_back',
    severity: age >= DANGEROUS_AGE ? 'critical' : 'warning',
    title: `${SLOT_NAMES[use]} is holding back vacuum`,
    message: `The ${column} of the slot ${slot.name} is ${formatCompactCount(age)} transactions old. Vacuum cannot remove newer dead rows from ${tables}, and near 2 billion the source refuses writes.`,
    nextStep: isByQueries
      ? 'End the oldest query on the standby, which hot_standby_feedback is protecting.'
      : `${cure(facts)}.`,
    slot: slot.name,
  };
}
