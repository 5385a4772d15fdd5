import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { LoadProgress } from '@/lib/model/tables/load';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { pageRanges } from '@/lib/postgres/replication/page-ranges';
import { TryAgain } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import type { CopyText } from '../contract/loading';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';
import { recordAtSnapshot, type SnapshotTools } from './first-record';
import { announceLoaded, meterOf } from './progress';
import { publishedRows, type TableReader } from './table-reader';

/** A smaller share is not worth two more connections. */
const BYTES_PER_CONNECTION = 32 * 1024 * 1024;
/** A copy that could resume is not read for longer than this in one go, as an interruption would cost all of it. */
const LONGEST_READING_MS = 3000;

/** One connection can send about this much, so more are of no use under a lower speed limit. */
const CONNECTION_BYTES_PER_SECOND = 20 * 1024 * 1024;

export function connectionsFor({ assignment, throttle }: Session, { figures }: SyncedTable): number {
  const worthwhile = Math.min(
    (figures.size?.bytes ?? 0) / BYTES_PER_CONNECTION,
    throttle.bytesIn(1000) / CONNECTION_BYTES_PER_SECOND + 1,
  );
  return Math.max(Math.min(assignment.settings.copyConnectionsPerTable, Math.floor(worthwhile)), 1);
}

async function* unlessSlow(table: SyncedTable, rows: CopyText): CopyText {
  const startedAtMs = performance.now();
  for await (const chunk of rows) {
    yield chunk;
    if (performance.now() - startedAtMs < LONGEST_READING_MS) continue;
    table.retries.isSlowToRead = true;
    throw new TryAgain('The table is slow to copy, so it is copied in pieces that an interruption cannot undo.');
  }
}

/** Replaces the destination's table with the snapshot's rows in one transaction, and stores the slot's position with them. */
export async function copyTable(
  tools: SnapshotTools,
  table: SyncedTable,
  shape: TableShape,
  progress: LoadProgress,
): Promise<void> {
  const { job, snapshot, reader, writer } = tools;
  const { session } = job;
  const withRows = isInInitialSync(session.assignment.settings.initialSync, shape);
  let others: TableReader[] = [];
  try {
    let parts: CopyText[] = [];
    if (withRows) {
      const connections = connectionsFor(session, table);
      const pages = connections > 1 ? await reader.countPages(shape) : null;
      if (pages) others = await reader.others(connections - 1);
      const ranges = pageRanges(pages ?? 0, others.length + 1);
      const options = { format: writer.loadFormat(shape), meter: meterOf(session, progress) };
      let waiting = ranges.length;
      // Each locks the table only when the destination is ready for its rows, which may be long after this.
      parts = [reader, ...others].map(async function* (one, index) {
        await one.lock(shape);
        // The readers now have the snapshot for as long as they read, and the destination may take long after that.
        if (--waiting === 0 && table === job.tables.at(-1)) snapshot.close();
        const rows = one.rows(publishedRows(shape, ranges[index]), options);
        yield* table.mayResume(shape) ? unlessSlow(table, rows) : snapshot.readFor(table, rows);
      });
    }
    await writer.load(shape, parts, table.job?.previous, table.record?.isRestarted);
    await writer.settleHistory(shape, snapshot.lsn, { isAfterGap: true });
    failpoint('table-loaded');
    const excluded = !withRows && { startedEmpty: true, excludedAs: { schema: shape.schema, name: shape.name } };
    const record = { ...recordAtSnapshot(tools, table, shape), ...excluded };
    record.generation = table.generationAfterCopy(record.generation);
    await writer.commit({ position: snapshot.lsn, records: [record] });
    failpoint('copy-committed');
    session.tables.noteStored(table, record);
  } finally {
    for (const other of others) other.close();
  }
  if (withRows) {
    announceLoaded(session, table, progress);
    return;
  }
  session.tables.countApplied(table, { inserts: 0, updates: 0, deletes: 0 });
  session.log.note({ code: 'table_copied', text: 'Starts empty, as it is excluded from initial sync.', table: shape });
}
