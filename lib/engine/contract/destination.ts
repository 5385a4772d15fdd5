import { DiagnosedError } from '@/lib/model/failure';
import type { Lsn } from '@/lib/model/lsn';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import type { CopyFormat } from '@/lib/postgres/replication/copy-out';
import type { Assignment } from './assignment';
import type { Cascade } from './cascade';
import type { StreamRecord, TableRecord } from './records';
import type { DestinationSnapshot } from './snapshot';

/**
 * The destination as a whole failed, so a commit may or may not have happened. The engine answers by opening it
 * again and reading what is stored. Any other error from a writer concerns only the table being written.
 */
export class DestinationDown extends DiagnosedError {}

/** Only a new copy can make the table right. `message` says why, in a sentence with no row values. */
export class CopyNeeded extends Error {}

/** A copy is needed because the source's table was altered, so the setting On schema change decides whether it starts. */
export class SchemaChanged extends CopyNeeded {}

/** Not a failure: something moved on or needed room, and the same work is simply done again. */
export class TryAgain extends DiagnosedError {
  constructor(summary: string) {
    super({ code: 'copy_restarted', summary });
  }
}

/** A commit was not made, because of the table with this OID on the source. `cause` is that table's error. */
export class CommitRefused extends Error {
  constructor(
    readonly oid: number,
    cause: unknown,
  ) {
    super('A table kept the transaction from committing', { cause });
  }
}

export const keyWasShared = (): CopyNeeded => new CopyNeeded('Two of its rows had the same key.');

/** The transaction had failed before this write ran, through another table's. */
export class AlreadyFailed extends Error {}

/** One table's net change over many transactions, to be applied in the order of these fields. */
export interface NetChanges {
  /** Where `isKeyPerPartition`: rows that took a key. If the table has one of those already, it needs a copy. */
  rowsWithNewKeys: Tuple[];
  truncated: boolean;
  /** With a key, only its columns count. Without, each stands for one row equal to it in every column's text. */
  deletes: Tuple[];
  /**
   * Rows whose key changed and that have unchanged columns, or all such rows for a writer that `wantsEveryMove`. They
   * move all at once, and may trade keys.
   */
  moves: { old: Tuple; row: Tuple }[];
  /** May have unchanged columns. A row that is not there is inserted. */
  updates: Tuple[];
  inserts: Tuple[];
  /** Whether a row that is moved or updated may never have reached the destination, with nobody at fault. */
  mayLackRows: boolean;
}

export interface Progress {
  /** Where the tables written stand afterwards. For one table it never goes back, until the next `load`. */
  position: Lsn;
  /** The pipeline's new checkpoint, from the main stream only. */
  checkpoint?: Lsn;
  records: TableRecord[];
}

/** Rows in COPY's text format, with the shape's columns. Chunks need not end where rows do. */
export type CopyText = AsyncIterable<Buffer>;

/**
 * One transaction after another. Nothing is visible or lasting before `commit`, and all of it is afterwards. After an
 * error the writer is only closed.
 */
export interface Writer {
  /** Whether `apply` may be called for further tables while earlier calls are under way. */
  readonly overlapsTables?: boolean;
  /** Whether a whole row whose key changed comes as a move too, and not as a delete and an insert. */
  readonly wantsEveryMove?: boolean;
  /** For a writer whose `load` wants some tables' parts in another of COPY's formats than text. */
  readonly loadFormat?: (shape: TableShape) => CopyFormat;
  /**
   * Returns the moved and updated rows that have unchanged columns and no stored row to take them from; the engine
   * completes them from the source and sends them as updates. A destination that cannot look may, where `mayLackRows`,
   * return all that have unchanged columns, and delete the old keys of those that moved.
   */
  apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]>;
  /** Renames the table, and adds, drops, renames and widens columns by attnum. Old rows get the missing value. */
  alter(from: TableShape, to: TableShape): Promise<void>;
  /**
   * Makes the table if need be, and gives it these rows. The parts are read at the same time. It has to come first in
   * its transaction. Refuses a table that is not this pipeline's, and never drops or retypes what Tailrace did not make.
   *
   * `previous` is the shape under which the same source table was last written. The table and its columns may have had
   * other names then: they are renamed, column by attnum, so that they keep what users have attached to them.
   */
  load(shape: TableShape, parts: CopyText[], previous?: TableShape): Promise<void>;
  /** Replaces the rows for which `condition`, in Postgres's SQL, holds. */
  replaceWhere(shape: TableShape, condition: string, rows: CopyText): Promise<void>;
  /** Durable when it returns. Fails if a later epoch has opened the destination, or with CommitRefused. */
  commit(progress: Progress): Promise<void>;
  /** Discards what is not committed. */
  close(): void;
}

export interface StoredState {
  /** Null until a main slot has been made. */
  stream: (StreamRecord & { checkpoint: Lsn }) | null;
  tables: TableRecord[];
}

export interface Destination {
  /** As it was when the destination was opened. */
  readonly stored: StoredState;
  /** Where there is one, a commit only stages its changes, and readers see them once they have been merged. */
  readonly cascade?: Cascade;
  openWriter(): Promise<Writer>;
  /** Replaces all that is stored about the pipeline, at once. Tables keep their rows and stay the pipeline's own. */
  reset(state: StoredState): Promise<void>;
  saveStream(record: StreamRecord): Promise<void>;
  saveTables(records: TableRecord[], forgottenOids?: number[]): Promise<void>;
  /** The pipeline's tables that someone has dropped, renamed or replaced, by their names on the source. */
  findVanishedTables(): Promise<TableName[]>;
  /** Fixes the data as it is after the latest commit. The main stream is held meanwhile, so this has to be quick. */
  openSnapshot(signal: AbortSignal): Promise<DestinationSnapshot>;
}

/** Tells the operator something about a table that is no failure. The texts hold no row values. */
export type NoteTable = (note: { table: TableName; code: string; text: string; hint: string }) => void;

/** Fences out earlier epochs and ends their work. Every connection is cut when `signal` aborts. */
export type OpenDestination = (assignment: Assignment, signal: AbortSignal, note: NoteTable) => Promise<Destination>;
