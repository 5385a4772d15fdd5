/** How a table gets the source's rows. A copy sends all of them. A repair compares hashes, and sends those that differ. */
export type LoadMethod = 'copy' | 'repair';

export interface Differences {
  added: number;
  changed: number;
  removed: number;
  /** Only the destination has them, and they were left there because the publication leaves out deletes. */
  kept: number;
}

/** What a copy or a repair has done so far, over all the processes that have worked on it. */
export interface LoadProgress {
  startedAt: string;
  /** The source's rows that have been copied, or in a repair compared. */
  rowsCopied: number;
  /** Of the rows that were sent. */
  bytesCopied: number;
  /** Without the time for which it was stopped, paused or waiting for a retry. */
  workedMs?: number;
  /** Null for a copy. */
  differences: Differences | null;
}

/** A copy or a repair that has begun and not finished. It may be waiting, as for a retry or while its table is paused. */
export interface RunningLoad extends LoadProgress {
  method: LoadMethod;
  /** `replaying` once all rows are read, while the changes that were made meanwhile are applied. */
  step: 'reading' | 'replaying';
  rowsEstimated: number | null;
  /** What an interruption costs: a few seconds, the partition being read, or everything, for want of a usable key. */
  resumes: 'anywhere' | 'by_partition' | 'never';
}

export interface FinishedRepair extends Differences {
  rowsCompared: number;
  bytesSent: number;
  durationMs: number;
  finishedAt: string;
}
