import { DiagnosedError, type Step } from '@/lib/model/failure';
import {
  CommitRefused,
  CopyNeeded,
  DestinationDown,
  PreparationNeeded,
  SchemaChanged,
  TryAgain,
} from '../contract/errors';
import type { Session } from '../session-context';
import type { SlotLease } from '../slots/leases';
import { stalenessOf } from '../tables/lifecycle';
import type { StreamActivity, SyncedTable } from '../tables/synced-table';
import type { MainStream } from './main-stream';
import { prepareTable } from './prepare-table';

const TRY_AGAIN_AFTER_MS = 1000;

/** A worker's piece of work: some tables that share one slot, which it has leased. */
export interface Job extends SlotLease {
  session: Session;
  main: MainStream;
  tables: SyncedTable[];
  /** Whether it copies or repairs its tables, rather than only bringing them up from their stored positions. */
  loads: boolean;
  /** All of its tables are failing, so it leaves the source its last free slot and WAL sender. */
  isRetry: boolean;
  /** Cuts the job's connections to the source. Those to the destination stay, so that no commit is left in doubt. */
  signal: AbortSignal;
  /** The latest side stream. */
  stream?: StreamActivity;
}

/** Decides what an error means for one table of a job. Rethrows one that concerns the whole job. */
export function blame({ session, signal }: Job, table: SyncedTable, step: Step, thrown: unknown): void {
  const error = thrown instanceof CommitRefused ? thrown.cause : thrown;
  if (error instanceof DestinationDown || signal.aborted) throw error;
  const isRepair = table.record?.load?.method === 'repair';
  if (error instanceof CopyNeeded && table.hasPosition) {
    // Going on with the rows that the destination has would fail in the same way again.
    table.markStale({
      ...stalenessOf(error),
      needsCopy: table.record?.load !== undefined && !(error instanceof SchemaChanged),
    });
  } else if (
    isRepair &&
    table.shape.publishes.deletes &&
    error instanceof DiagnosedError &&
    error.diagnosis.code === 'destination_rejected'
  ) {
    // A user's unique index can refuse rows one range at a time that it takes all together, as when two trade values.
    table.markStale({
      reason: 'The destination refused a part of its repair.',
      bySchemaChange: false,
      needsCopy: true,
    });
  } else if (error instanceof PreparationNeeded) {
    void prepareTable(session, table, error);
  } else if (error instanceof TryAgain) {
    session.log.note({ level: 'warning', code: error.diagnosis.code, text: error.message, table: table.shape });
    table.retries.notBeforeMs = Date.now() + TRY_AGAIN_AFTER_MS;
  } else {
    session.tables.fail(table, step, error);
  }
}
