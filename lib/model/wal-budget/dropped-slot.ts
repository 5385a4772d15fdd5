import type { Cause, Failure } from '../failure';
import { formatBytes, formatTime } from '../format';
import { SLOT_MISSING } from '../monitoring/slot-invalidation';

/** A slot that was past its pipeline's WAL budget. It stays on record until what it served has begun to be repaired. */
export interface DroppedSlot {
  slot: string;
  atMs: number;
  retainedBytes: number;
  budgetBytes: number;
  /** The source's WAL position then. Every slot that is made later begins beyond it. */
  position: number;
  /** Of the tables that were on a table-sync slot. */
  tableOids: number[];
  /** The record is written first, so that no crash can lose the reason. This is set once the slot is known to be gone. */
  isConfirmed: boolean;
}

/** A sentence that calls the slot "it", like those of `describeInvalidation`. */
export function describeDrop({ atMs, retainedBytes, budgetBytes }: DroppedSlot): string {
  const when = formatTime(atMs, 'exact', 'UTC');
  return `Tailrace dropped it on ${when} to protect the source's disk, as it retained ${formatBytes(retainedBytes)} of WAL, past the WAL budget of ${formatBytes(budgetBytes)}.`;
}

/** Puts the reason in place of the engine's words, which are only that the slot is gone. */
export function explainDrop<Told extends Pick<Cause, 'summary' | 'message'>>(told: Told, dropped: DroppedSlot): Told {
  const explain = (text: string): string => text.replace(SLOT_MISSING, describeDrop(dropped));
  return { ...told, summary: explain(told.summary), message: explain(told.message) };
}

export const AFTER_DROP = 'A higher WAL budget lets the next slot fall further behind.';

/** The error of a pipeline that has lost its main slot this way. The engine can tell only that the slot is gone. */
export function dropAsFailure(dropped: DroppedSlot): Failure {
  const summary = `The replication slot is lost. ${describeDrop(dropped)}`;
  const hint = `Recreate the slot, which repairs or copies every table; a paused one waits until it is resumed. ${AFTER_DROP}`;
  const since = new Date(dropped.atMs).toISOString();
  return {
    code: 'slot_lost',
    summary,
    message: summary,
    hint,
    step: 'ingestion',
    since,
    attempts: 1,
    nextRetryAt: null,
  };
}
