import type { Step } from '@/lib/model/failure';
import { CommitRefused, CopyNeeded, DestinationDown, TryAgain } from '../contract/errors';
import type { Session } from '../session-context';
import { stalenessOf } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import type { MainStream } from './main-stream';

const TRY_AGAIN_AFTER_MS = 1000;

/** A worker's piece of work: some tables that share one slot. */
export interface Job {
  session: Session;
  main: MainStream;
  tables: SyncedTable[];
  slot: string;
  /** Whether it begins by making the slot and copying, rather than from the tables' stored positions. */
  copies: boolean;
  /** Cuts the job's connections to the source. Those to the destination stay, so that no commit is left in doubt. */
  signal: AbortSignal;
  checkedInAt: () => Date | null;
}

/** Decides what an error means for one table of a job. Rethrows one that concerns the whole job. */
export function blame({ session, signal }: Job, table: SyncedTable, step: Step, thrown: unknown): void {
  const error = thrown instanceof CommitRefused ? thrown.cause : thrown;
  if (error instanceof DestinationDown || signal.aborted) throw error;
  if (error instanceof CopyNeeded && table.hasPosition) {
    table.markStale(stalenessOf(error));
  } else if (error instanceof TryAgain) {
    session.log.note({ level: 'warning', code: error.diagnosis.code, text: error.message, table: table.shape });
    table.retries.notBeforeMs = Date.now() + TRY_AGAIN_AFTER_MS;
  } else {
    session.tables.fail(table, step, error);
  }
}
