import type { TableShape } from '@/lib/model/tables/table-shape';
import type { CopyFormat } from '@/lib/postgres/replication/copy-out';

/** Rows in COPY's text format, with the shape's columns. Chunks need not end where rows do. */
export type CopyText = AsyncIterable<Buffer>;

/** Gives tables their rows in bulk. */
export interface Loader {
  /** For a writer whose `load` wants some tables' parts in another of COPY's formats than text. */
  readonly loadFormat?: (shape: TableShape) => CopyFormat;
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
}
