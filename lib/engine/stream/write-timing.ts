// When a stream writes its batch. A commit costs the destination about the same however few rows it has, so a full batch
// is the most efficient and an immediate one the freshest. Everything here is pure.

const BATCH_BYTES = 4 * 1024 * 1024;
/** An eager stream gives a destination that has nothing to do this much of a large transaction. */
const EARLY_PART_BYTES = 256 * 1024;
/** A position with no changes before it is stored no more often, since each costs the destination a commit. */
const IDLE_CHECKPOINT_MS = 1000;
/** A stream this far behind is draining a backlog, where full batches matter and a moment's delay does not. */
export const BACKLOG_AGE_MS = 1000;
const BACKLOG_WAIT_MS = 100;

/** Stopping short of full leaves room for the next small transaction, which would otherwise be split. */
export const isBatchFull = (bytes: number): boolean => bytes >= BATCH_BYTES * 0.9;

/** Whether to write part of a transaction, without committing. `transactionBytes` is its share of the batch. */
export function isPartDue(batchBytes: number, transactionBytes: number, mayWriteEarly: boolean): boolean {
  return batchBytes >= BATCH_BYTES || (mayWriteEarly && transactionBytes >= EARLY_PART_BYTES);
}

export interface Timing {
  readonly batchWaitMs: number;
  /** When the batch got its first whole transaction, if it has one. */
  begunAtMs: number | undefined;
  isBacklog: boolean;
  /** The source has asked for a reply. It will not shut down until everything that it sent is confirmed. */
  isUrged: boolean;
}

/** When to commit a batch that is not full, once the destination is free. `hasMoved` says that there is a new position to store. */
export function commitDueAtMs(
  { batchWaitMs, begunAtMs, isBacklog, isUrged }: Timing,
  hasMoved: boolean,
  lastWriteAtMs: number,
): number {
  if (begunAtMs === undefined && !hasMoved) return Infinity;
  if (isUrged) return 0;
  if (begunAtMs === undefined) return lastWriteAtMs + IDLE_CHECKPOINT_MS;
  return begunAtMs + Math.max(batchWaitMs, isBacklog ? BACKLOG_WAIT_MS : 0);
}
