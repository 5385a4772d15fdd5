import type { Purpose } from '@/lib/model/moves/purpose';
import type { Settings } from '@/lib/model/pipelines/settings';
import type { BoundRules } from '@/lib/model/rules/rules';
import type { ConnectionSettings } from '@/lib/model/sources/connection';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import type { CutoverRequest } from './cutover';

/**
 * The user's agreement to have the rows of one existing table replaced. It names the table as it is delivered, and
 * holds only for the very table that was there when it was given: one that someone makes later has another ID.
 */
export interface Consent extends TableName {
  occupantId: string;
}

export function hasConsent(consents: Consent[], table: TableName, occupantId: string): boolean {
  return consents.some((consent) => consent.occupantId === occupantId && isSameTable(consent, table));
}

export interface Pacing {
  /** A table up to this size is copied or repaired in one go. */
  wholeBytes: number;
  /** The most that a copy reads under one snapshot. */
  pieceBytes: number;
  /** How often a copy or a repair commits its progress. */
  commitEveryMs: number;
  /** The most rows that a repair or a verification compares under one snapshot. */
  rangeRows: number;
}

/** What a pipeline's process is asked to do. It is fixed for the life of the process. */
export interface Assignment {
  pipelineId: string;
  /**
   * Fences out earlier processes at the destination, so it must be higher than any given before. It is a time in
   * milliseconds, like the generations of requests, so that it stays higher after the state store is restored from a backup.
   */
  epoch: number;
  source: ConnectionSettings;
  publication: string;
  /** `report` if left out. */
  purpose?: Purpose;
  settings: Settings;
  rules?: BoundRules;
  /** The secret of the mask `hash`. */
  maskKey?: string;
  /** Destination tables that the pipeline did not create but was told to write into. */
  replaceableTables: Consent[];
  /** Raised by Recreate slot: each new value allows replacing a lost main slot once. Zero at first. */
  slotGeneration: number;
  /** Tests shrink these, so that a table of a few rows goes in many pieces. */
  pacing?: Partial<Pacing>;
}

/** When the operator last asked for something, as times in milliseconds. Zero stands for never. */
export interface Requests {
  /** For all tables. */
  all: number;
  /** For single tables, by their OID on the source. */
  byOid: Record<number, number>;
}

/** What the operator may change while the process runs. */
export interface DesiredState {
  pausedTableOids: number[];
  /** A table whose record is of an earlier generation than a request is copied, or repaired. A restart outweighs a repair. */
  restarts?: Requests;
  repairs?: Requests;
  /** In place of the assignment's setting, so that it can change while copies run. */
  maxCopyBytesPerSecond?: number | null;
  /** The verification to run. Another ID, or none, cancels it; one that a crash interrupted starts over. */
  verificationId?: string;
  /** Raised by Cascade now. */
  cascadeRequest?: number;
  cutover?: CutoverRequest;
}
