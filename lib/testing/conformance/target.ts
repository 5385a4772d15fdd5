import type { DestinationSettings } from '@/lib/model/pipelines/destination';
import type { TableName } from '@/lib/model/tables/table-name';

/** Text that Postgres reads back as the source column's type. A list may come as an array of such. */
export type Cell = string | null | (string | null)[];

/** One empty destination, as its users reach it: by other means than the code under test. */
export interface Target {
  settings: DestinationSettings;
  /** The current rows under the source's column names, without any columns of the destination's own. */
  read(table: TableName): Promise<{ columns: string[]; rows: Cell[][] }>;
  /** Makes a table of one integer column `id`, where the pipeline would put this one. */
  createStrangersTable(table: TableName): Promise<void>;
  dropTable(table: TableName): Promise<void>;
  /** Removes one row behind the pipeline's back. */
  deleteRow(table: TableName, id: number): Promise<void>;
  /** Where users may add columns: adds the integer `mine`, with no default, and sets it to 7 in every row. */
  addOwnColumn?(table: TableName): Promise<void>;
  destroy(): Promise<void>;
}

export interface TargetKind {
  create(): Promise<Target>;
  /** Whether a reader sees all of a source transaction or none of it, across tables. */
  showsWholeTransactions: boolean;
  /** Whether the tests in `lib/engine` write to this destination. */
  isUsedByEngineTests?: boolean;
  /** For a slow server: multiplies every timeout, and runs the tests one at a time. */
  slowness?: number;
}
