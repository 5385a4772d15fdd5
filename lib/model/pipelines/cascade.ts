/** How merging staged changes into a destination's tables is going. Counts run from the start of the process. */
export interface CascadeStatus {
  stagedBytes: number;
  stagedBatches: number;
  limitBytes: number;
  /** Nothing more is taken from the source until the cascade has made room. */
  isIntakePaused: boolean;
  /** Why it cannot run, in a sentence with no row values. This is no failure, and is never given up on. */
  waiting: string | null;
  /**
   * When the oldest batch that is not merged yet was staged, so the file lacks changes from then on. Null with nothing
   * staged. This and `waitingSince` are absent from a status that an earlier release stored.
   */
  oldestStagedAt?: string | null;
  /** While it is `waiting`, the same among the tables that are not failing, which only that reason holds up. */
  waitingSince?: string | null;
  /** Tables whose merge is being retried. */
  failingTables: number;
  /** Runs that merged something, and the end of the latest. */
  count: number;
  lastAt: string | null;
  /** The latest Cascade now that a run has followed. */
  answeredRequest: number;
}

export interface TableCascade {
  count: number;
  lastAt: string | null;
  /** Staged batches that the latest run left for the next. */
  leftoverBatches: number;
  /** Its open failure, or why its batches are waiting. May quote rows. */
  error: string | null;
}
