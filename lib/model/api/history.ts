export const HISTORY_RANGES = ['15m', '1h', '6h', '24h', '7d', '30d'] as const;
export type HistoryRange = (typeof HISTORY_RANGES)[number];

/** One bucket of time. Null is a gap. Lag is the bucket's peak, and retention its low. */
export interface HistoryPoint {
  atMs: number;
  waitingToSyncBytes: number | null;
  lagMs: number | null;
  retainedBytes: number | null;
  /** Null also while retention is unlimited. */
  walRetentionRemainingBytes: number | null;
  sourceWalBytesPerSecond: number | null;
  confirmedBytesPerSecond: number | null;
  rowsPerSecond: number | null;
}

export interface HistoryMarker {
  atMs: number;
  kind: 'start' | 'stop' | 'restart' | 'error';
  label: string;
}

export interface History {
  range: HistoryRange;
  fromMs: number;
  toMs: number;
  bucketMs: number;
  points: HistoryPoint[];
  markers: HistoryMarker[];
}
