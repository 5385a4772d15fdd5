import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Comparison } from '@/lib/model/verification/verdict';
import type { RowDigests } from '@/lib/postgres/replication/row-digests';

/** One table's published rows under the source's snapshot. A destination uses whichever form it can compare with. */
export interface SourceTable {
  /** Hashed on the source, for a destination that prints values just as Postgres does. */
  digests: RowDigests;
  /** Every row, in COPY's text format. Can be read once, and not after `digests`. */
  copyText(): AsyncIterable<Buffer>;
}

/** The destination's data at one moment, unmoved by later commits. */
export interface DestinationSnapshot {
  /**
   * One at a time. Throws CopyNeeded where the table or one of its columns is gone from the destination. An error from
   * `source` passes through, and the snapshot stays usable after any table's error.
   */
  compare(shape: TableShape, source: SourceTable): Promise<Comparison>;
  close(): void;
}
