import type { CascadeStatus } from '../cascade';
import type { Failure } from '../failure';
import type { Settings } from '../settings';
import type { PipelineState, Severity, SlotStatus, TableState } from '../states';
import type { TableName } from '../table-name';
import type { DestinationView } from './destinations';

/** Null, in every field, means unknown or not applicable. */
export interface Slot {
  name: string;
  status: SlotStatus;
  connected: boolean | null;
  waitingToSyncBytes: number | null;
  retainedBytes: number | null;
  /** Never negative; null when lost. */
  walRetentionRemainingBytes: number | 'unlimited' | null;
  lastCheckInMs: number | null;
  /** The age of the oldest sampled WAL position that is not yet confirmed. */
  lagMs: number | null;
  /** When the slot becomes Unreserved at the recent rate; null unless its retention is running out. */
  lostInMs: number | null;
  /** When its lag is worked off at the recent rate; null unless that is shrinking. */
  caughtUpInMs: number | null;
}

export interface Finding {
  code: string;
  severity: Severity;
  /** The verdict in a few words. */
  title: string;
  /** The evidence. Holds no credentials or row values. */
  message: string;
  nextStep: string;
  pipelineId: string | null;
  sourceId: string;
  slot: string | null;
  /** The standby's ID, in a finding about one. */
  replica?: string;
}

export interface CopyProgress {
  rowsCopied: number;
  /** The planner's estimate; null for a table that was never analysed. */
  rowsEstimated: number | null;
  bytesCopied: number;
  startedAt: string;
  remainingMs: number | null;
}

export interface PipelineTable extends TableName {
  state: TableState;
  error: Failure | null;
  /** The table-sync slot, while there is one. */
  slot: Slot | null;
  copy: CopyProgress | null;
  /** It cannot catch up from the WAL, as after its slot was lost, and is copied when it is next worked on. */
  needsCopy: boolean;
  /** Changes applied since the pipeline was created. */
  inserts: number;
  updates: number;
  deletes: number;
  lastChangeAt: string | null;
  /** On the source, without indexes. */
  sizeBytes: number | null;
  inInitialSync: boolean;
}

export interface PipelineCascade extends Omit<CascadeStatus, 'answeredRequest'> {
  /** Cascade now was pressed, and no run has followed yet. */
  isRequested: boolean;
}

export interface PipelineSummary {
  id: string;
  name: string;
  state: PipelineState;
  /** Why it is Failed, or why it was left Stopped. */
  error: Failure | null;
  sourceId: string;
  sourceName: string;
  publication: string;
  destination: DestinationView;
  settings: Settings;
  slot: Slot;
  /** Null while the slot cannot be read. */
  caughtUp: boolean | null;
  /** As last reported. Null for a destination with no cascade, and before the first start. */
  cascade: PipelineCascade | null;
  findings: Finding[];
  tableCounts: Record<TableState, number>;
  /** Waiting to sync over the last 15 minutes, oldest first; null where nothing was sampled. */
  lagSparkline: (number | null)[];
  isSample: boolean;
  createdAt: string;
  /** When the server made this answer. */
  observedAt: string;
}

export interface Pipeline extends PipelineSummary {
  /** The tables now published, those needing attention first. */
  tables: PipelineTable[];
}

export interface TablePage {
  tables: PipelineTable[];
  /** How many tables match the filter. */
  total: number;
}

export type RestartScope = { scope: 'all' | 'failed' } | { scope: 'tables'; tables: TableName[] };

/** What restarting tables, or recreating the slot, would do. */
export interface RestartEstimate {
  tables: (TableName & { sizeBytes: number | null; endsUpEmpty: boolean })[];
  /** Unfinished copies of other tables, which would start over. */
  interruptedCopies: TableName[];
  copyBytes: number;
  durationMs: number;
  /** Whether the duration comes from this pipeline's own copies or from an assumed 10 MiB/s. */
  durationBasis: 'measured' | 'assumed';
  /** At the operator's own rate; null when none is set. */
  cost: number | null;
  startsPipeline: boolean;
}

/** The slots of a deleted pipeline that are still on its source. */
export interface LeftoverSlots {
  pipelineId: string;
  pipelineName: string;
  sourceId: string;
  sourceName: string;
  slots: string[];
  dropSql: string;
  lastError: string | null;
  deletedAt: string;
}

/** What needs attention across all sources, worst first. */
export interface Attention {
  findings: Finding[];
  leftovers: LeftoverSlots[];
}
