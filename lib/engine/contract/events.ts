import type { Lsn } from '@/lib/model/lsn';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Tuple } from '@/lib/postgres/protocol/tuple';

/** One change, as the source sent it and the rules have left it. */
export interface ChangeEvent {
  shape: TableShape;
  operation: 'insert' | 'update' | 'delete' | 'truncate';
  /** For a delete, and for an update that changed the key or is of a table whose replica identity is full. Only the identity's columns count. */
  old: Tuple | null;
  /** For an insert or an update. It may have unchanged columns. */
  row: Tuple | null;
  commitLsn: Lsn;
  /** Its place in its transaction. Together with `commitLsn`, it is the same each time that the change is sent. */
  ordinal: number;
  committedAtMs: number;
}

/** For a destination that wants every change, and not their net effect. */
export interface EventWriter {
  /**
   * A stream calls it for each batch in place of `apply`, with the changes of all its tables in commit order. If the
   * destination may lack a row whose event left out large values, `apply` then gets that row from the source, as an update.
   */
  writeEvents(events: ChangeEvent[]): Promise<void>;
}
