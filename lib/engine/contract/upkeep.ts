// Upkeep is the work on a destination's tables that no row depends on: statistics, owners and indexes. It runs in the
// background, and what is left to do is always worked out from the destination's catalog, so a crash loses none of it.
import type { TableIndex } from '@/lib/model/tables/table-index';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { CatalogIndex } from '@/lib/postgres/catalog/read-indexes';

export interface IndexedTable {
  /** As the destination has it. */
  shape: TableShape;
  /** As the destination will have it once the stream has caught up. */
  latest: TableShape;
  /** The source's, as of `latest`. Undefined where they are not to be carried over. */
  indexes: CatalogIndex[] | undefined;
}

export interface IndexPlan {
  /** Absent where the table could not be looked at. */
  indexes?: TableIndex[];
  /** Builds or drops one index, which can take hours. The table then needs a new plan. */
  takeStep?: () => Promise<void>;
  /** When to make a new plan although nothing has changed. */
  dueAtMs?: number;
}

export interface Upkeep {
  /**
   * Analyses the tables that need it, and gives them the owner that the settings ask for. `wasLoaded` says that a table
   * has been copied or repaired since it was last tended. Returns the OIDs of those to try again.
   */
  tend(tables: { shape: TableShape; wasLoaded: boolean }[]): Promise<number[]>;
  /** One plan for each table. */
  planIndexes(tables: IndexedTable[]): Promise<IndexPlan[]>;
  /** The OIDs of the tables that have lost an index to a write since the last call. */
  takeDisturbed(): number[];
  /** Closes its connection, which the next call opens again. */
  rest(): void;
}
