import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { failpoint } from '../contract/failpoint';
import { hasStaging, type Cursor, type TableRecord, type UnfinishedLoad } from '../contract/records';
import { withLeavesAwaited } from '../schema/awaited-leaves';
import { targetShape } from '../stream/target-shape';
import { moveTables } from '../sync/move-tables';
import { hasHugeTextKey, keepsRows } from '../tables/choose-method';
import { requestedPlace } from '../tables/requests';
import type { SyncedTable } from '../tables/synced-table';
import { copyTable } from './copy-table';
import { storeBeginning, type SnapshotTools } from './first-record';
import { FIRST_RANGE, withLongStepBegun } from './load';
import { isLarge } from './pacing';
import { newProgress, showingProgress } from './progress';

/** Where a copy of a large table begins, or undefined if it has to be read under one snapshot. */
function firstCursor({ writer }: SnapshotTools, table: SyncedTable, shape: TableShape): Cursor | undefined {
  if (table.mayResume(shape)) return { kind: 'pages', nextPage: 0 };
  // No event can replace just one partition's rows.
  if (writer.wantsEvents) return undefined;
  const hasBounds = shape.leaves?.every(({ bounds }) => bounds !== null) ?? false;
  return shape.key.length === 0 && hasBounds && !table.retries.needsOneSnapshot ? { kind: 'partitions' } : undefined;
}

/**
 * For a copy whose earlier slot was lost, or held a migration that could not be replayed. Most of the rows in its staging
 * table are still right, and may have taken days to copy, so it goes on as a repair of that table.
 */
async function takeUpStaging(
  tools: SnapshotTools,
  table: SyncedTable,
  shape: TableShape,
  record: TableRecord,
  earlier: UnfinishedLoad,
): Promise<void> {
  const { job, snapshot, writer } = tools;
  const load = { ...earlier, cursor: FIRST_RANGE, isFinishing: false };
  // Sealing may outlast the snapshot.
  await snapshot.untilOthersSeeIt();
  if (earlier.cursor.kind === 'pages') {
    const commit = async (next: TableRecord): Promise<void> => {
      await writer.commit({ position: snapshot.lsn, records: [next] });
      job.session.tables.noteStored(table, next);
    };
    await commit(withLongStepBegun(record, earlier));
    await showingProgress(table, structuredClone(earlier.progress), () => writer.sealStaging(record.shape));
    await commit({ ...record, load });
  }
  await writer.alter(targetShape(record), targetShape(record, shape));
  await storeBeginning(tools, table, shape, load);
  const text = 'The rows that were copied so far are compared with the source, and the copy goes on.';
  job.session.log.note({ code: 'copy_resumed', text, table: shape });
}

/** Copies a small table, or one that cannot be read in pieces. Leaves any other to `finishLoad`. */
export async function beginCopy(tools: SnapshotTools, table: SyncedTable, shape: TableShape): Promise<void> {
  const { session } = tools.job;
  const { record } = table;
  const isLong = isLarge(session, table) && isInInitialSync(session.assignment.settings.initialSync, shape);
  const cursor = isLong ? firstCursor(tools, table, shape) : undefined;
  const mayRepair =
    session.destination.canCompare && cursor?.kind === 'pages' && !hasHugeTextKey(shape, table.figures.size);
  if (record?.load && hasStaging(record) && mayRepair && keepsRows(record.shape, shape))
    return takeUpStaging(tools, table, shape, record, record.load);

  const progress = newProgress('copy');
  if (cursor) {
    const previous = table.job?.previous;
    const staged = cursor.kind === 'partitions' ? withLeavesAwaited(shape) : shape;
    await tools.writer.createStaging(staged, previous);
    await storeBeginning(tools, table, staged, { method: 'copy', cursor, previous, progress });
    failpoint('staging-created');
    return;
  }
  if (isLong || hasStaging(record)) {
    // Counted at the destination, as a copy that keeps starting over may do so because its process keeps dying.
    const place = record?.place.kind === 'stale' ? { ...record.place, needsCopy: true } : requestedPlace('copy');
    await moveTables(session, [[table, place]], { loadStarts: (record?.loadStarts ?? 0) + 1 });
  }
  await showingProgress(table, progress, () => copyTable(tools, table, shape, progress));
}
