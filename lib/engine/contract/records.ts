// What the engine keeps in a destination, as JSON, in the same transactions as the data. Positions are in Postgres's
// notation, and each means: every transaction that committed before it is in the data, and none after.
import type { Failure } from '@/lib/model/failure';
import type { Lsn } from '@/lib/model/lsn';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';

/** Which slot, of which history, the checkpoint belongs to. */
export interface StreamRecord {
  systemIdentifier: string;
  timeline: number;
  publicationOid: number;
  slotGeneration: number;
}

/** Why a table's rows can no longer be brought up to date from the WAL. */
export interface Staleness {
  reason: string;
  bySchemaChange: boolean;
  /** The operator asked for this copy by changing a setting, so its size is no objection. */
  isRequested?: boolean;
}

export type TablePlace =
  /** Fed by the main stream, and as far along as the later of `position` and the pipeline's checkpoint. */
  | { kind: 'main'; position: string }
  /** At exactly `position`, with `slot` holding the WAL from there on. */
  | { kind: 'slot'; position: string; slot: string }
  /** It awaits an automatic copy. */
  | ({ kind: 'stale' } & Staleness)
  /** It ran out of attempts, and awaits a restart. */
  | { kind: 'halted'; failure: Failure };

/** In place of a shape's position, where the table has a place on record but has not been loaded. */
export const NEVER_WRITTEN = '0/0';

export interface TableRecord {
  /** The shape that the destination's table has. */
  shape: TableShape;
  /** A position no later than the moment that the shape was read from the catalog, or `NEVER_WRITTEN`. */
  shapeLsn: string;
  /** The restart request that its copy answers. After a later request, the record only says what the table looks like. */
  generation: number;
  /** It was excluded from initial sync, and so holds only the rows that have changed since. */
  startedEmpty: boolean;
  /** The name under which it was excluded. */
  excludedAs?: TableName;
  place: TablePlace;
}

export interface StoredState {
  /** Null until a main slot has been made. */
  stream: (StreamRecord & { checkpoint: Lsn }) | null;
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
