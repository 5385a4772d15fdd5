import type { TargetShape } from '../contract/changes';
import type { ChangeEvent } from '../contract/events';
import type { TableRecord } from '../contract/records';
import type { SyncedTable, Tally } from '../tables/synced-table';
import type { TableChanges } from './keyed-changes';

/** Each table that a transaction writes takes locks from a pool that the whole destination shares. */
const BATCH_TABLES = 250;

export interface ChangesStep {
  kind: 'changes';
  table: SyncedTable;
  shape: TargetShape;
  startedEmpty: boolean;
  /** A copy or a repair is under way, so a row may have been read later than the stream's position, or not yet at all. */
  isLoading: boolean;
  /** Undefined for a destination that takes only events. */
  changes: TableChanges | undefined;
  /** Every change in order, for such a destination or for the table's history. */
  events: ChangeEvent[] | undefined;
  /**
   * The transactions that must be visible before the source is read: those that sent a row with unchanged values, and
   * during a load all of them, since a further piece may be read next.
   */
  partialXids: Set<number>;
  tally: Tally;
}

export interface AlterStep {
  kind: 'alter';
  table: SyncedTable;
  from: TargetShape;
  to: TargetShape;
}

/** What one write holds. A table's steps are in order; a batch ends only where its size or a commit says. */
export class Batch {
  readonly steps: (ChangesStep | AlterStep)[] = [];
  /** Of all the frames read meanwhile, since its rows keep their neighbours in memory too. */
  bytes = 0;

  get hasEnoughTables(): boolean {
    return this.steps.length >= BATCH_TABLES;
  }
}

/** What becomes true when the destination's transaction commits, which may take several batches. */
export class PendingCommit {
  readonly records = new Map<SyncedTable, TableRecord>();
  readonly tallies = new Map<SyncedTable, Tally>();
  readonly announcements: (() => void)[] = [];

  get isEmpty(): boolean {
    return this.records.size === 0 && this.tallies.size === 0;
  }

  tallyOf(table: SyncedTable): Tally {
    const tally = this.tallies.get(table) ?? { inserts: 0, updates: 0, deletes: 0 };
    this.tallies.set(table, tally);
    return tally;
  }
}

/** A stream has to end because of one table. The others can go on without it. */
export class TableTrouble extends Error {
  constructor(
    readonly table: SyncedTable,
    cause: unknown,
  ) {
    super('A table failed', { cause });
  }
}
