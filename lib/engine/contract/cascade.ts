import type { DiagnosedError } from '@/lib/model/failure';
import type { CascadeStatus } from '@/lib/model/pipelines/cascade';

/** Tables are named by their OIDs on the source. */
export interface CascadeOutcome {
  merged: number[];
  /** Their staged changes stay, for the next attempt. */
  failed: { oid: number; error: DiagnosedError }[];
  /** Only a repair or a new copy can make these right. `findVanishedTables` lists them from now on. */
  lost: { oid: number; reason: string }[];
  /** Why nothing could be tried, such as a reader that holds the database. */
  waiting: string | null;
  /** Whether it committed a write to the database, which is the only proof that an earlier failure is over. */
  hasWritten: boolean;
  /** The staged batches of each table that were there when the run began, and still are. */
  leftovers: Map<number, number>;
}

export type Backlog = Pick<CascadeStatus, 'stagedBytes' | 'stagedBatches' | 'limitBytes' | 'isIntakePaused'> & {
  /** So much is staged, or someone needs it so soon, that the next run should not wait its turn. */
  isUrgent: boolean;
  oldestStagedAt: string | null;
  /** The same, among the tables whose merge is not failing. */
  oldestMergeableAt: string | null;
};

/**
 * Merges what has been committed into the tables that people read: exactly once, and whole commits at a time among the
 * tables that do not fail. It outlasts the signal that its destination was opened with, and works until that
 * destination is opened again, which must not happen during a run.
 */
export interface Cascade {
  /**
   * Leaves the tables in `resting` alone. With `mustWrite`, it tries a write even if it has nothing to merge. Throws where
   * no table is to blame: DestinationDown if it has to be opened again.
   */
  run(resting: Set<number>, mustWrite?: boolean): Promise<CascadeOutcome>;
  backlog(): Backlog;
  /** The listener is called when a snapshot waits for a run, so that `isUrgent` is looked at without delay. */
  onUrgent(listener: () => void): void;
}
