import { DiagnosedError } from '@/lib/model/failure';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { LoadMethod } from '@/lib/model/tables/load';
import { isSameTable } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { Writer } from '../contract/destination';
import { CopyNeeded, TryAgain } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import type { Cursor, TableRecord, UnfinishedLoad } from '../contract/records';
import { lockedOnSource } from '../source';
import { blame, type Job } from '../sync/job-context';
import { moveTables } from '../sync/move-tables';
import { SlotSnapshot } from '../sync/slot-snapshot';
import { isResumable, needsAltering } from '../tables/choose-method';
import { stale } from '../tables/lifecycle';
import { requestedPlace } from '../tables/requests';
import type { SyncedTable } from '../tables/synced-table';
import { copyTable, recordAtSnapshot, type SnapshotTools } from './copy-table';
import { FIRST_RANGE, Load } from './load';
import { isLarge } from './pacing';
import { announceLoaded, newProgress, showingProgress } from './progress';
import { withLeavesAwaited } from './refresh-partitions';
import { repairWhole } from './repair-ranges';
import { TableReader } from './table-reader';

/** The tables that are left by then get a new slot, so that no snapshot grows old. */
const LAST_START_MS = 15_000;

/**
 * A table that joins a publication loses the earlier rows of transactions then open. Making a slot waits those out,
 * but only if the table had joined before that began.
 */
export function checkShape(beforeSlot: TableShape, shape: TableShape | undefined): TableShape {
  if (shape?.membership !== beforeSlot.membership || !isSameTable(shape, beforeSlot)) {
    throw new TryAgain('The table was renamed or published anew as its copy began, so the copy starts again.');
  }
  if (shape.problem) {
    throw new DiagnosedError({ code: 'not_replicable', summary: shape.problem.message, hint: shape.problem.fix });
  }
  if (shape.isObscured) throw lockedOnSource();
  return shape;
}

/** Where a copy of a large table begins, or undefined if it has to be read under one snapshot. */
function firstCursor({ retries }: SyncedTable, shape: TableShape): Cursor | undefined {
  if (isResumable(shape)) return { kind: 'pages', nextPage: 0 };
  const hasBounds = shape.leaves?.every(({ bounds }) => bounds !== null) ?? false;
  return shape.key.length === 0 && hasBounds && !retries.hasUnusableBounds ? { kind: 'partitions' } : undefined;
}

/** Commits the record of a copy or a repair that has yet to read its first row. */
async function storeBeginning(
  tools: SnapshotTools,
  table: SyncedTable,
  shape: TableShape,
  load: Pick<UnfinishedLoad, 'method' | 'cursor' | 'previous'>,
): Promise<void> {
  const { state } = table;
  // A first copy needs no leave either, should it have to start over.
  const request: LoadMethod | undefined =
    state.kind === 'stale' && !state.staleness.isRequested ? state.staleness.request : 'copy';
  const record: TableRecord = {
    ...recordAtSnapshot(tools, table, shape),
    load: { ...load, request, progress: newProgress(load.method) },
    loadStarts: (table.record?.loadStarts ?? 0) + 1,
  };
  await tools.snapshot.untilOthersSeeIt();
  await tools.writer.commit({ position: tools.snapshot.lsn, records: [record] });
  tools.job.session.tables.noteStored(table, record);
}

async function beginRepair(
  tools: SnapshotTools,
  table: SyncedTable,
  stored: TableShape,
  shape: TableShape,
): Promise<void> {
  const { job, snapshot, reader, writer } = tools;
  if (needsAltering(stored, shape)) await writer.alter(stored, shape);
  await storeBeginning(tools, table, shape, { method: 'repair', cursor: FIRST_RANGE });
  if (isResumable(shape) && isLarge(job.session, table)) return;

  const load = new Load(job, table, writer);
  // One that can resume does so if it outlasts the snapshot.
  const repair = (): Promise<number> => repairWhole(load, reader);
  const unsentBytes = await showingProgress(
    table,
    load.progress,
    isResumable(shape) ? repair : () => snapshot.heldFor(table, repair),
  );
  await load.finish();
  announceLoaded(job.session, table, load.progress);
  if (table === job.tables.at(-1)) snapshot.close();
  await job.session.throttle.spend(unsentBytes, job.signal);
}

async function beginCopy(tools: SnapshotTools, table: SyncedTable, shape: TableShape): Promise<void> {
  const { job, writer } = tools;
  const { session } = job;
  const isLong = isLarge(session, table) && isInInitialSync(session.assignment.settings.initialSync, shape);
  const cursor = isLong ? firstCursor(table, shape) : undefined;
  if (cursor) {
    const previous = table.job?.previous;
    const staged = cursor.kind === 'partitions' ? withLeavesAwaited(shape) : shape;
    await writer.createStaging(staged, previous);
    await storeBeginning(tools, table, staged, { method: 'copy', cursor, previous });
    failpoint('staging-created');
    return;
  }
  // Counted at the destination, as a copy that keeps starting over may do so because its process keeps dying.
  if (isLong) {
    const loadStarts = (table.record?.loadStarts ?? 0) + 1;
    await moveTables(session, [[table, table.record?.place ?? requestedPlace('copy')]], { loadStarts });
  }
  const progress = newProgress('copy');
  await showingProgress(table, progress, () => copyTable(tools, table, shape, progress));
}

/**
 * Makes the job's slot, and begins a copy or a repair of each of its tables. That of a small table is also finished here,
 * under the slot's snapshot. So is that of a table which cannot be read in pieces. One that fails leaves the rest.
 */
export async function beginLoads(job: Job): Promise<void> {
  const { session, signal } = job;
  const beforeSlot = job.tables.map((table) => ({ table, shape: table.shape }));
  const snapshot = await SlotSnapshot.take(session, signal, job.slot);
  let reader: TableReader | undefined;
  let writer: Writer | undefined;
  try {
    failpoint('sync-slot-created');
    for (const { job: running } of job.tables) if (running) running.slot = job.slot;
    reader = await TableReader.open(session, signal, snapshot);
    const shapes = await reader.readShapes(job.tables.map(({ oid }) => oid));

    for (const [index, { table, shape: expected }] of beforeSlot.entries()) {
      if (table.isInterrupted || (index > 0 && snapshot.ageMs > LAST_START_MS)) continue;
      let method: LoadMethod = 'copy';
      try {
        reader ??= await TableReader.open(session, signal, snapshot);
        writer ??= await session.destination.openWriter();
        const [tools, shape] = [{ job, snapshot, reader, writer }, checkShape(expected, shapes.get(table.oid))];
        const { previous, method: allowed } = table.job ?? {};
        if (allowed === 'repair' && previous) {
          method = allowed;
          if (session.tables.methodFor(table, shape) === 'copy')
            throw new TryAgain('The table was altered as its repair began.');
          await beginRepair(tools, table, previous, shape);
        } else {
          await beginCopy(tools, table, shape);
        }
        if (!table.record?.load) session.tables.succeed(table, 'initial_load');
      } catch (error) {
        reader?.close();
        writer?.close();
        reader = writer = undefined;
        await blameLoad(job, table, method, error);
      }
    }
  } finally {
    reader?.close();
    writer?.close();
    snapshot.close();
  }
}

/** A repair that the destination cannot take is no failure: the table is copied instead. */
async function blameLoad(job: Job, table: SyncedTable, method: LoadMethod, error: unknown): Promise<void> {
  const { state } = table;
  if (method === 'repair' && error instanceof CopyNeeded && state.kind === 'stale')
    await moveTables(job.session, [[table, stale({ ...state.staleness, needsCopy: true })]]);
  else blame(job, table, 'initial_load', error);
}
