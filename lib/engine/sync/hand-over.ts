// Moves a table from its table-sync slot to the main stream. That takes one cut point H, such that the table's own "side"
// stream applies every transaction that committed before H, and the main stream every one from H on. The side stream is
// at some position S and the main stream at M, and either may be ahead.
//
//   1. The side stream chases the running main stream, until reaching where that was takes a second or less.
//   2. The main stream is held at M: it commits what it has, and stands still between two transactions.
//   3. The side stream replays to some H >= M, and is held there. A keepalive gets it there on a quiet source. All Live
//      tables wait meanwhile, so if this takes too long (5 to 30 s), the main stream is let go and step 1 begins again.
//   4. The table's record becomes "main, from H". This one commit is the hand-over.
//   5. The main stream goes on. `Router.change` skips the table's transactions before H, and applies the rest.
//
// H may not be lower than M. With M = 120 and H = 100, the main stream would have passed a transaction at 110 without
// applying it to this table, and the side stream would never get to it.
//
// A crash before step 4 leaves the table on its slot, at a position stored with its rows, and all this is done again.
// After step 4, the main stream restarts from its checkpoint. Only stored positions are confirmed to the source, so
// confirmed <= checkpoint <= M <= H: the main slot still has every change from H on, and those before H are skipped
// again. No record names the table-sync slot any more, so it is dropped.
import { formatLsn, maxLsn } from '@/lib/model/lsn';
import { failpoint } from '../contract/failpoint';
import type { ChangeStream } from '../stream/change-stream';
import type { SyncedTable } from '../tables/synced-table';
import type { Job } from './job-context';
import { moveTables } from './move-tables';
import { runSideStream } from './side-stream';

/** A round of catching up that takes less than this leaves a gap short enough to hold the main stream for. */
const CLOSE_ENOUGH_MS = 1000;
const USUAL_HOLD_MS = 5000;
const LONGEST_HOLD_MS = 30_000;

/**
 * Returns how long the last round took. A slow destination may need more than a second for any commit, so it also ends
 * once the rounds have stopped getting shorter.
 */
async function closeInOnMain({ main }: Job, side: ChangeStream): Promise<number> {
  for (let previousMs = Infinity; ;) {
    const startedAtMs = performance.now();
    await side.hold(main.position, () => undefined);
    const roundMs = performance.now() - startedAtMs;
    if (roundMs <= CLOSE_ENOUGH_MS || (roundMs >= previousMs && roundMs < LONGEST_HOLD_MS)) return roundMs;
    previousMs = roundMs;
  }
}

async function transfer(job: Job, side: ChangeStream, main: ChangeStream): Promise<void> {
  const { session } = job;
  const arriving = side.routes.entries.map(({ table, fromLsn }) => ({
    table,
    fromLsn: maxLsn(side.position, fromLsn),
  }));
  await moveTables(
    session,
    arriving.map(({ table, fromLsn }) => [table, { kind: 'main', position: formatLsn(fromLsn) }]),
  );
  failpoint('hand-over-stored');
  for (const { table, fromLsn } of arriving) {
    if (table.record) main.routes.add(table, table.record, fromLsn);
    session.tables.succeed(table, 'ingestion');
  }
  for (const atLsn of new Set(arriving.map(({ fromLsn }) => fromLsn))) job.main.reconnectIfNeeded(main, atLsn);
  side.close();
}

/** Returns false if the side stream did not get there in time. */
function tryHandOver(job: Job, side: ChangeStream, roundMs: number): Promise<boolean> {
  return job.main.hold(async (main) => {
    failpoint('main-held');
    const timeout = AbortSignal.timeout(Math.min(Math.max(USUAL_HOLD_MS, Math.ceil(3 * roundMs)), LONGEST_HOLD_MS));
    try {
      await side.hold(main.position, () => transfer(job, side, main), timeout);
      return true;
    } catch (error) {
      if (error !== timeout.reason) throw error;
      return false;
    }
  });
}

/** Brings tables from their slot up to the main stream, and hands them over to it. */
export function catchUp(job: Job, tables: SyncedTable[]): Promise<void> {
  return runSideStream(job, tables, async (side) => {
    let roundMs: number;
    do roundMs = await closeInOnMain(job, side);
    while (!(await tryHandOver(job, side, roundMs)));
  });
}
