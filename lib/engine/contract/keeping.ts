// What a destination needs for the rule `keep`. It concerns rows that the source no longer has, and that a copy could
// therefore never bring back.
//
// **A shape whose `keep` is `deleted`** ends with the column `DELETED_AT`, which is NULL in every row that the source
// has, so writing a key makes its row live again. A row with a value there is marked. For such a shape:
//
// - `truncated`, `remove`, `replaceWhere`, `load` and `publishStaging` mark the rows that they would have deleted, and
//   leave marked rows as they are, unless the new rows have their keys. A staging table may have marked rows too.
// - `deletes` and `moves` still erase, since they come only from keys that changed. A deleted row comes in `marks`.
// - Hashes and ranges see only the rows that are not marked.
//
// **A shape with `historyOf`** is a table's history: a table like any other, with a record of its own and an OID that
// the source does not have. It is made and given new columns by `load` with no rows, which keeps the rows that it has.
// What is written to it has to become visible together with what is written to its table.
import type { HistoryShape } from '@/lib/model/rules/history-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import type { Conversion } from '@/lib/postgres/published-values';

export type HistoryOperation = 'copy' | 'insert' | 'update' | 'delete' | 'truncate' | 'gap';

/** New rows for a history, in its shape. */
export interface HistoryRows {
  whole: Tuple[];
  /**
   * Each unchanged column of `row` takes the value of the table's column of the same name, from the row that has the
   * key of `stored`, which is in the table's shape. Where the table has no such row, it is NULL.
   */
  partial: { row: Tuple; stored: Tuple }[];
}

/** What the rows that `settleHistory` adds have in their last three columns. Their ordinals rise from this one. */
export interface HistoryStamp {
  committedAt: string;
  lsn: bigint;
  firstOrdinal: number;
}

export interface Keeper {
  /** It is called before `apply` is given the same changes, so the table is as it was before them. */
  appendHistory(table: TableShape, history: HistoryShape, rows: HistoryRows): Promise<void>;
  /**
   * Adds the `delete` rows, and then the `copy` rows, that make a replay of the history equal to the table as this
   * transaction leaves it. Rows are compared by the table's columns, which the history has under the same names.
   *
   * A replay takes the rows by LSN and ordinal. `truncate` empties it, `gap` does nothing, `delete` removes the row with
   * that key, and the others put their row in place of any with its key. With no key, `delete` removes one equal row.
   */
  settleHistory(table: TableShape, history: HistoryShape, stamp: HistoryStamp): Promise<void>;
  /**
   * Rewrites columns of a table or a history in every row, and gives them the types of `to`, which has the same names.
   * Each value but NULL is printed as Postgres would, and passed through `converterOf` with the assignment's `maskKey`.
   * The conversions are by attnum, and may include the key. It does nothing where the table is gone. For a table,
   * a copy or a repair follows, so it may be put off until a copy is published.
   */
  convert(from: TableShape, to: TableShape, conversions: Map<number, Conversion>): Promise<void>;
}
