// What the engine keeps in a destination, as JSON, in the same transactions as the data. Positions are in Postgres's
// notation, and each means: every transaction that committed before it is in the data, and none after.
import type { Failure } from '@/lib/model/failure';
import type { TableShape } from '@/lib/model/table-shape';

/** Which slot, of which history, the checkpoint belongs to. */
export interface StreamRecord {
  systemIdentifier: string;
  timeline: number;
  publicationOid: number;
  slotGeneration: number;
}

export type TablePlace =
  /** Fed by the main stream, and as far along as the later of `position` and the pipeline's checkpoint. */
  | { kind: 'main'; position: string }
  /** At exactly `position`, with `slot` holding the WAL from there on. */
  | { kind: 'slot'; position: string; slot: string }
  /** Its rows can no longer be brought up to date, so it awaits a copy that nobody asked for. */
  | { kind: 'stale'; reason: string; bySchemaChange: boolean }
  /** It ran out of attempts, and awaits a restart. */
  | { kind: 'halted'; failure: Failure };

export interface TableRecord {
  /** The shape that the destination's table has. */
  shape: TableShape;
  /** A position no later than the moment that the shape was read from the catalog. */
  shapeLsn: string;
  /** The restart request that its copy answers. */
  generation: number;
  /** It was excluded from initial sync, and so holds only the rows that have changed since. */
  startedEmpty: boolean;
  place: TablePlace;
}
