import { DiagnosedError } from '@/lib/model/failure';
import { formatBytes } from '@/lib/model/format';
import { formatLsn, parseLsn } from '@/lib/model/lsn';
import { isResumable } from '@/lib/model/tables/table-shape';
import { readTableSizes } from '@/lib/postgres/catalog/table-sizes';
import { CopyNeeded, SchemaChanged } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import { hasStaging } from '../contract/records';
import { stillAwaiting, withLeavesAwaited } from '../schema/awaited-leaves';
import { planChange } from '../schema/plan-change';
import type { Session } from '../session-context';
import { isOutOfRoom, ShareUsedUp } from '../slots/room';
import { lockedOnSource } from '../source';
import { targetShape } from '../stream/target-shape';
import type { Job } from '../sync/job-context';
import { runSideStream } from '../sync/side-stream';
import { SlotSnapshot } from '../sync/slot-snapshot';
import { LEFT_PUBLICATION } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { pacingOf } from './pacing';
import { meterOf, newProgress, showingProgress, upToDate } from './progress';
import { replayToNow } from './replay';
import { publishedRows, TableReader } from './table-reader';

/** Each round has the destination look through all the rows that it has so far, so there must not be many. */
const FEWEST_PER_ROUND = 1 / 16;

/**
 * The partitions to leave for a later round. That is only done during a load, which then resumes by partition. Otherwise
 * the table keeps its place if they are too large, so that raising the limit costs these partitions' rows and no more.
 */
async function leaveForLater(
  { source, assignment }: Session,
  table: SyncedTable,
  leafOids: number[],
): Promise<Set<number>> {
  const leaves = leafOids.map((oid) => ({ oid, leaves: null }));
  const sizes = await source.control.use((client) => readTableSizes(client, leaves));
  const enough = Math.max(pacingOf(assignment).wholeBytes, (table.figures.size?.bytes ?? 0) * FEWEST_PER_ROUND);
  const later = new Set<number>();
  let bytes = 0;
  for (const [oid, size] of sizes) {
    if (table.record?.load && bytes > 0 && bytes + size.bytes > enough) later.add(oid);
    else bytes += size.bytes;
  }
  const limit = assignment.settings.maxAutomaticCopyBytes;
  if (table.record?.load || bytes <= limit) return later;
  throw new DiagnosedError({
    code: 'copy_too_large',
    summary: `Partitions of ${formatBytes(bytes)} need copying, which is over the largest automatic copy, ${formatBytes(limit)}.`,
    hint: 'Raise Largest automatic copy to have just those copied, or restart replication for the whole table.',
  });
}

/** The table has to be at exactly the snapshot's position. Returns whether some partitions are left. */
async function replaceChangedPartitions(
  job: Job,
  table: SyncedTable,
  snapshot: SlotSnapshot,
  reader: TableReader,
): Promise<boolean> {
  const { session } = job;
  const { record } = table;
  if (record?.place.kind !== 'slot') return false;
  const current = (await reader.readShapes([table.oid])).get(table.oid);
  if (!current) throw new CopyNeeded(LEFT_PUBLICATION.reason);
  const altered =
    hasStaging(record) && current.key.length === 0
      ? planChange(record.shape, stillAwaiting(record.shape, current))
      : undefined;
  // The replay has yet to see this change to the columns, and does so in the next round.
  if (altered?.kind === 'keep' && altered.alterations.length > 0) return true;
  const plan = planChange(record.shape, current);
  if (plan.kind === 'copy') throw new SchemaChanged(plan.reason);
  if (plan.kind === 'keep') return false;
  if (plan.kind === 'unknown') throw lockedOnSource();
  const sized = await leaveForLater(session, table, plan.leafOids);
  // Stray rows lie outside their partition's bounds, so only the plan's own condition covers them.
  const later = record.shape.leaves?.some(({ hasStrayRows }) => hasStrayRows) ? new Set<number>() : sized;
  const [before, after] = [record.shape.leaves ?? [], current.leaves ?? []];
  const now = [...before, ...after].filter(
    ({ oid }) => plan.leafOids.includes(oid) && !(later.has(oid) && after.some((leaf) => leaf.oid === oid)),
  );
  const condition = later.size === 0 ? plan.condition : [...new Set(now.map(({ bounds }) => bounds))].join(' or ');
  const shape = withLeavesAwaited(current, later);

  const progress = table.figures.reading?.progress ?? newProgress('copy');
  const writer = await session.destination.openWriter();
  try {
    await writer.followEnums(targetShape(record), targetShape(record, shape));
    await reader.lock(current);
    snapshot.close();
    const rows = reader.rows(publishedRows(current, condition), { meter: meterOf(session, progress) });
    const replace = (): Promise<void> =>
      writer.replaceWhere(targetShape(record, shape), condition, snapshot.readFor(table, rows));
    await showingProgress(table, progress, replace).catch((error: unknown) => {
      table.retries.needsOneSnapshot = hasStaging(record) && !isResumable(shape) && error instanceof CopyNeeded;
      throw error;
    });
    const position = parseLsn(record.place.position);
    if (!record.load) await writer.settleHistory(shape, position, { isAfterGap: false });
    failpoint('partitions-replaced');
    const load = record.load && { ...record.load, progress: upToDate(table, progress) };
    const refreshed = { ...record, shape, shapeLsn: formatLsn(snapshot.lsn), load };
    await writer.commit({ position, records: [refreshed] });
    session.tables.noteStored(table, refreshed);
  } finally {
    writer.close();
  }
  const text = 'Partitions were attached, removed or emptied; only their rows were replaced.';
  if (!record.load) session.log.note({ code: 'schema_changed', text, table: shape, notable: true });
  return later.size > 0;
}

/**
 * Rows enter and leave a partitioned table with no change in the stream. This takes a snapshot, replays the table up
 * to it, and replaces the ranges of the partitions that differ, which for one that was dropped is just a delete.
 */
export async function refreshPartitions(job: Job, table: SyncedTable): Promise<void> {
  const { session, signal } = job;
  // So that the snapshot does not have to wait for a backlog.
  await replayToNow(job, table);
  if (!table.needsRefresh) return;
  const snapshot = await SlotSnapshot.take(job).catch((error: unknown) => {
    // Once a partition has been copied there has been room, and there will be again.
    const willHaveRoom = error instanceof ShareUsedUp || table.record?.load?.progress.rowsCopied !== 0;
    if (!isOutOfRoom(error) || willHaveRoom || isResumable(table.shape)) throw error;
    table.retries.needsOneSnapshot = true;
    throw new CopyNeeded('The source has no second slot to spare, which a copy by partition needs.');
  });
  let reader: TableReader | undefined;
  try {
    await runSideStream(job, [table], (side) =>
      side.hold(snapshot.lsn, () => {
        side.close();
      }),
    );
    reader = await TableReader.open(session, signal, snapshot);
    if (!(await replaceChangedPartitions(job, table, snapshot, reader))) table.apply({ kind: 'partitions refreshed' });
  } finally {
    reader?.close();
    snapshot.close();
  }
}
