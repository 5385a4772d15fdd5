// What the engine keeps in a destination, as JSON, in the same transactions as the data. Positions are in Postgres's
// notation, and each means: every transaction that committed before it is in the data, and none after.
import type { Failure } from '@/lib/model/failure';
import { formatLsn, type Lsn } from '@/lib/model/lsn';
import type { HistoryMark } from '@/lib/model/sources/history';
import type { KeyRange } from '@/lib/model/tables/key-range';
import type { LoadMethod, LoadProgress } from '@/lib/model/tables/load';
import type { TableName } from '@/lib/model/tables/table-name';
import { isResumable, type TableShape } from '@/lib/model/tables/table-shape';

/** Enough to tell a transaction from any that another history of the source has at the same position. */
export interface CommitMark {
  lsn: string;
  xid: number;
  atMs: number;
}

/** Which slot, of which history, the checkpoint belongs to. */
export interface StreamRecord {
  systemIdentifier: string;
  timeline: number;
  publicationOid: number;
  slotGeneration: number;
  /** When the server started that was last read. Earlier releases left it out. */
  serverStartedAt?: string;
  /** Where the slot was made. Earlier releases left it out. */
  slotCreatedLsn?: string;
  /** The last transaction that the slot sent before the checkpoint, or null if it has sent none. Earlier releases left it out. */
  lastCommit?: CommitMark | null;
}

/** Why a table's rows can no longer be brought up to date from the WAL. */
export interface Staleness {
  reason: string;
  bySchemaChange: boolean;
  /** The operator asked for this by changing a setting, so the table's size is no objection. */
  isRequested?: boolean;
  /** The operator asked for it by name, so none of the limits on automatic copies applies. */
  request?: LoadMethod;
  /** The rows that the destination has are of no use: a repair cannot be done, or would cost more than a copy. */
  needsCopy?: boolean;
}

export type TablePlace =
  /** Fed by the main stream, and as far along as the later of `position` and the pipeline's checkpoint. */
  | { kind: 'main'; position: string }
  /** At exactly `position`, with `slot` holding the WAL from there on. */
  | { kind: 'slot'; position: string; slot: string }
  /** It awaits a copy or a repair. */
  | ({ kind: 'stale' } & Staleness)
  /** It ran out of attempts, and awaits a restart. */
  | { kind: 'halted'; failure: Failure };

/** In place of a shape's position, where the table has a place on record but has not been loaded. */
export const NEVER_WRITTEN = '0/0';

/** Where a copy or a repair goes on reading. */
export type Cursor =
  /** The table is read page by page, and its rows are appended to the staging table. */
  | { kind: 'pages'; nextPage: number }
  /** It is compared range by range, and the rows that differ are written. */
  | ({ kind: 'ranges' } & Omit<KeyRange, 'upTo'>)
  /** It has no key, and is read one partition at a time. The shape says which partitions are left. */
  | { kind: 'partitions' }
  /** All is read, and what changed meanwhile is being replayed. */
  | { kind: 'replay' };

/** A copy or a repair that has begun and not finished. */
export interface UnfinishedLoad {
  /** A copy fills a staging table, and a repair writes to the table itself. */
  method: LoadMethod;
  cursor: Cursor;
  /** For a copy: the shape of the table that people read meanwhile, if there is one. */
  previous?: TableShape;
  /** What it answers, which still stands if it has to start over. */
  request?: LoadMethod;
  progress: LoadProgress;
  /** Sealing or publishing its staging table has been begun, and not finished. */
  isFinishing?: boolean;
}

export interface TableRecord {
  /** The shape that the destination's table has, or its staging table while it has one. */
  shape: TableShape;
  /** A position no later than the moment that the shape was read from the catalog, or `NEVER_WRITTEN`. */
  shapeLsn: string;
  /** The latest request for a restart or a repair that it has taken up. */
  generation: number;
  /** The operator restarted it, and no copy has finished since. Other copies are stored with a restart's `request` too. */
  isRestarted?: boolean;
  /** It was excluded from initial sync, and so holds only the rows that have changed since. */
  startedEmpty: boolean;
  /** The name under which it was excluded. */
  excludedAs?: TableName;
  place: TablePlace;
  /** The rows are then not yet those of the place's position. Without a slot, only a copy's staging table is kept. */
  load?: UnfinishedLoad;
  /** How many copies or repairs have begun at the first row since one last finished. */
  loadStarts?: number;
  /** Large values that the stream had left out were read from the source when that was here, ahead of the stream. */
  readAheadLsn?: string;
  /**
   * For a history that has been settled: the last LSN in it, and what is added to the source's. That is zero until the
   * source's positions go back, as in a failover that loses commits, and keeps the rows in the order of events.
   */
  numbering?: { lastLsn: string; shift: string };
}

export function hasStaging(record: TableRecord | undefined): boolean {
  return record?.load?.method === 'copy';
}

/**
 * The record with another place. A load cannot go on without its slot, and the request that it was answering still
 * stands. A copy keeps its staging table for the next attempt, unless that cannot use it or the operator wants a new copy.
 * The record then describes the table that people read again.
 */
export function withPlace(record: TableRecord, newPlace: TablePlace): TableRecord {
  if ('position' in newPlace) return { ...record, place: newPlace };
  const { load, ...rest } = record;
  const isStale = newPlace.kind === 'stale';
  const earlier = load?.request ?? (record.place.kind === 'stale' ? record.place.request : undefined);
  const place = isStale
    ? { ...newPlace, request: earlier === 'copy' ? earlier : (newPlace.request ?? earlier) }
    : newPlace;
  if (!hasStaging(record)) return { ...rest, place };
  // A copy that Tailrace chose by itself also gives way to a repair that the operator asks for.
  const isReplaced =
    isStale && (newPlace.request === 'copy' || (newPlace.request === 'repair' && earlier === undefined));
  const startsOver = !isResumable(record.shape) || isReplaced || (isStale && newPlace.needsCopy === true);
  if (!startsOver) return { ...record, place };
  return { ...rest, ...(load?.previous ? { shape: load.previous } : { shapeLsn: NEVER_WRITTEN }), place };
}

export type StoredStream = StreamRecord & { checkpoint: Lsn };

export function historyMark({ systemIdentifier, timeline, checkpoint, lastCommit }: StoredStream): HistoryMark {
  return { systemIdentifier, timeline, checkpoint: formatLsn(checkpoint), lastCommitLsn: lastCommit?.lsn ?? null };
}

export interface StoredState {
  /** Null until a main slot has been made. */
  stream: StoredStream | null;
  tables: TableRecord[];
}

/** Each of these fails, with DestinationDown, once a process of a later epoch has opened the destination. */
export interface StateKeeper {
  /** As it was when the destination was opened. */
  readonly stored: StoredState;
  /** Replaces all that is stored about the pipeline, at once. Tables keep their rows and stay the pipeline's own. */
  reset(state: StoredState): Promise<void>;
  saveStream(record: StreamRecord): Promise<void>;
  saveTables(records: TableRecord[], forgottenOids?: number[]): Promise<void>;
}
