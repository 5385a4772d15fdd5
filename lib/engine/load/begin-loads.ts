import { DiagnosedError } from '@/lib/model/failure';
import { isSamePlace } from '@/lib/model/rules/delivered-shape';
import { isSameTable } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { CopyNeeded, TryAgain } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import type { RuledWriter } from '../rules/ruled-writer';
import { lockedOnSource } from '../source';
import { blame, type Job } from '../sync/job-context';
import { moveTables } from '../sync/move-tables';
import { SlotSnapshot } from '../sync/slot-snapshot';
import { stale } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { beginCopy } from './begin-copy';
import { beginRepair } from './begin-repair';
import { prepareKept } from './prepare-kept';
import { TableReader } from './table-reader';

/** The tables that are left by then get a new slot, so that no snapshot grows old. */
const LAST_START_MS = 15_000;

/**
 * A table that joins a publication loses the earlier rows of transactions then open. Making a slot waits those out,
 * but only if the table had joined before that began.
 */
function checkShape(beforeSlot: TableShape, shape: TableShape | undefined): TableShape {
  // Only a reading of all tables can tell that two need one name.
  const problem = shape?.problem ?? beforeSlot.problem;
  if (problem) throw new DiagnosedError({ code: 'not_replicable', summary: problem.message, hint: problem.fix });
  if (
    shape?.membership !== beforeSlot.membership ||
    !isSameTable(shape, beforeSlot) ||
    !isSamePlace(shape, beforeSlot)
  ) {
    throw new TryAgain('The table was renamed or published anew as its copy began, so the copy starts again.');
  }
  if (shape.isObscured) throw lockedOnSource();
  return shape;
}

/**
 * Makes the job's slot, and begins a copy or a repair of each of its tables. That of a small table is also finished here,
 * under the slot's snapshot. So is that of a table which cannot be read in pieces. One that fails leaves the rest.
 */
export async function beginLoads(job: Job): Promise<void> {
  const { session, signal } = job;
  const beforeSlot = job.tables.map((table) => ({ table, shape: table.shape }));
  const snapshot = await SlotSnapshot.take(job, job.slot);
  let reader: TableReader | undefined;
  let writer: RuledWriter | undefined;
  try {
    failpoint('sync-slot-created');
    for (const { job: running } of job.tables) if (running) running.slot = job.slot;
    reader = await TableReader.open(session, signal, snapshot);
    const shapes = await reader.readShapes(job.tables.map(({ oid }) => oid));

    for (const [index, { table, shape: expected }] of beforeSlot.entries()) {
      if (table.isInterrupted || (index > 0 && snapshot.ageMs > LAST_START_MS)) continue;
      try {
        reader ??= await TableReader.open(session, signal, snapshot);
        writer ??= await session.destination.openWriter();
        const [tools, shape] = [{ job, snapshot, reader, writer }, checkShape(expected, shapes.get(table.oid))];
        await prepareKept(tools, table, shape);
        if (snapshot.ageMs > LAST_START_MS && shape.keep) continue;
        const previous = table.job?.method === 'repair' ? table.job.previous : undefined;
        if (previous && session.tables.methodFor(table, shape) === 'copy')
          throw new TryAgain('The table was altered as its repair began.');
        await (previous ? beginRepair(tools, table, previous, shape) : beginCopy(tools, table, shape));
        if (!table.record?.load) session.tables.succeed(table, 'initial_load');
      } catch (error) {
        reader?.close();
        writer?.close();
        reader = writer = undefined;
        await blameLoad(job, table, error);
      }
    }
  } finally {
    reader?.close();
    writer?.close();
    snapshot.close();
  }
}

/** If the destination cannot go on with the rows that it has, that is no failure: the table is copied from the start. */
async function blameLoad(job: Job, table: SyncedTable, error: unknown): Promise<void> {
  const { state } = table;
  if (error instanceof CopyNeeded && state.kind === 'stale' && !state.staleness.needsCopy)
    await moveTables(job.session, [[table, stale({ ...state.staleness, needsCopy: true })]]);
  else blame(job, table, 'initial_load', error);
}
