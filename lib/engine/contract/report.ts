import type { Cause, Failure } from '@/lib/model/failure';
import type { TimeSpent } from '@/lib/model/monitoring/workload';
import type { SchemaStatus } from '@/lib/model/moves/schema-status';
import type { CascadeStatus, TableCascade } from '@/lib/model/pipelines/cascade';
import type { DestinationLock } from '@/lib/model/pipelines/destination-lock';
import type { AppliedRules } from '@/lib/model/rules/rules';
import type { HistoryMark } from '@/lib/model/sources/history';
import type { LogLevel } from '@/lib/model/states';
import type { FinishedRepair, RunningLoad } from '@/lib/model/tables/load';
import type { TableIndex } from '@/lib/model/tables/table-index';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableVerdict } from '@/lib/model/verification/verdict';
import type { DesiredState } from './assignment';

/** Times are ISO strings and positions are in Postgres's notation, so that a report is plain JSON. */
export interface TableReport extends TableName {
  /** On the source. It identifies the table across renames. */
  oid: number;
  state: 'queued' | 'copying' | 'copied' | 'live' | 'paused' | 'error';
  /** The latest request for a restart or a repair that the engine has taken up for this table. */
  generation: number;
  /** As `cdc_ingests` names it: whether the table has its rows. One that is paused or failing is `streaming` too. */
  phase: 'backfilling' | 'streaming';
  /** Whether its latest load left the existing rows out, so that it holds only later changes. Null before any load. */
  startedEmpty: boolean | null;
  /** The latest open incident of any step. With `state` error and no next retry, intake has ended. */
  failure: Failure | null;
  /** Incidents since the process started. */
  incidentCount: number;
  /** The table-sync slot, while there is one. Several tables may share it. */
  slot: { name: string; checkedInAt: string | null; receivedBytes?: number } | null;
  copy: RunningLoad | null;
  /** How many copies or repairs have begun at the first row since one last finished. Counted for large tables. */
  loadStarts: number;
  /** Since when a copy, a repair or a verification has been reading it under one snapshot, for want of a usable key. */
  snapshotSince: string | null;
  /** Whether a repair could be tried. If not, asking for one leads to a copy. */
  isRepairable: boolean;
  /** The latest repair that this process finished. */
  lastRepair: FinishedRepair | null;
  /** The latest copy that this process finished: the table's size on the source, and how long it took. */
  lastCopy: { sizeBytes: number; durationMs: number } | null;
  sizeBytes: number | null;
  /** These four count from the start of the process. */
  inserts: number;
  updates: number;
  deletes: number;
  applyCount: number;
  /** When a batch with this table's changes, or its initial load, was last committed by this process. */
  lastCommitAt: string | null;
  /** Only where a rule touches it. */
  rules?: AppliedRules;
  /** Only for a destination with a cascade. */
  cascade?: TableCascade;
  /** The source's, where they are carried over. Absent until this process has looked at them. */
  indexes?: TableIndex[];
}

export interface EngineEvent {
  at: string;
  level: LogLevel;
  code: string;
  table: TableName | null;
  /** As in a failure: `summary` is fit for support, `message` may quote rows. */
  summary: string;
  message: string;
  hint?: string;
  /** Belongs in the activity tab as well as in the log: a schema change, an automatic copy, a recreated slot. */
  notable: boolean;
}

export interface VerificationReport {
  id: string;
  state: 'running' | 'done' | 'failed';
  error: Cause | null;
  /** The latest position at which both sides were compared; null until it has been fixed. */
  lsn: string | null;
  /** From 0 to 1, by the tables' sizes. */
  progress: number;
  /** The verdicts reached since the previous report. A later one for the same OID replaces an earlier. */
  tables: (TableVerdict & { oid: number })[];
}

export interface Report {
  /**
   * `failed` lasts from the first failure until work succeeds again. A failure with no next retry is permanent, and
   * the process then idles. `gave_up` means that it ran out of attempts, and asks to be left Stopped.
   */
  state: 'starting' | 'running' | 'failed' | 'gave_up';
  /** The pipeline's own incident, which concerns every table. While `running`, it can only be of bookkeeping. */
  failure: Failure | null;
  /** The pipeline's own incidents since the process started. */
  incidentCount: number;
  /** Null while the main slot is not being streamed. */
  stream: {
    checkedInAt: string | null;
    /** Everything before this position has been received and applied, though perhaps not yet confirmed. */
    appliedLsn: string;
    /** Of transactions, since it connected. Nothing else moves while one large transaction is being received. */
    receivedBytes?: number;
  } | null;
  /** How far the destination has been fed. Absent until it has been opened, and while it has no checkpoint. */
  history?: HistoryMark;
  /** Rows copied and changes applied since the process started. */
  rowsApplied: number;
  /** Where the main stream's time has gone since the previous report. */
  timeMs?: TimeSpent;
  /** Those that are holding up a write, or a table's retries. */
  locks?: DestinationLock[];
  /** Tables that changed since the previous report. */
  tables: TableReport[];
  /** The OIDs of all tables now published, whenever that set changed; the others leave the list. */
  publishedOids: number[] | null;
  events: EngineEvent[];
  /** While one is asked for. */
  verification?: VerificationReport;
  /** Only for a destination with a cascade, once it has been opened. */
  cascade?: CascadeStatus;
  /** Only for a move, and only when the schemas have been compared since the previous report. */
  schema?: SchemaStatus;
}

/** A running engine, as its process sees it. */
export interface RunningPipeline {
  /** Returns what changed since the last call. Cheap, and meant to be called about once a second. */
  takeReport(): Report;
  setDesired(desired: DesiredState): void;
  /** Finishes in-flight work, for a few seconds at most, and closes every connection. Never rejects. */
  stop(): Promise<void>;
}
