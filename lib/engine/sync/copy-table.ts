import { formatBytes, formatCountOf, formatDuration } from '@/lib/model/format';
import { formatLsn } from '@/lib/model/lsn';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import type { NewSlot } from '@/lib/postgres/replication/commands';
import type { CopyMeter } from '@/lib/postgres/replication/copy-out';
import { pageRanges } from '@/lib/postgres/replication/page-ranges';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import type { Writer } from '../contract/destination';
import { failpoint } from '../contract/failpoint';
import type { CopyText } from '../contract/loading';
import type { TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';
import { SnapshotReader } from './snapshot-reader';

/** About 32 MB. A smaller share is not worth two more connections. */
const PAGES_PER_CONNECTION = 4096;
/** The lock is awaited by someone else, or the server has no connection to spare. */
const CANNOT_JOIN = [SQLSTATE.lockNotAvailable, SQLSTATE.tooManyConnections];

export interface CopyTools {
  session: Session;
  slot: NewSlot & { name: string };
  reader: SnapshotReader;
  writer: Writer;
  signal: AbortSignal;
}

/** Adds readers to `readers` up to `wanted`, and makes do with fewer where the source has no room. */
async function joinReaders(
  { session, slot, signal }: CopyTools,
  shape: TableShape,
  readers: SnapshotReader[],
  wanted: number,
): Promise<void> {
  while (readers.length < wanted) {
    let reader: SnapshotReader | undefined;
    try {
      reader = await SnapshotReader.open(session, slot.snapshot, signal, { joins: true });
      await reader.lock(shape);
      readers.push(reader);
    } catch (error) {
      reader?.close();
      if (CANNOT_JOIN.includes(errorCode(error) ?? '')) return;
      throw error;
    }
  }
}

/** Starts the table's progress figures, and returns what keeps them. */
export function trackCopy({ tables }: Session, table: SyncedTable, rowsEstimated: number | null): CopyMeter {
  const progress = { rowsCopied: 0, bytesCopied: 0, rowsEstimated, startedAt: new Date().toISOString() };
  table.figures.copy = progress;
  return (rows, bytes) => {
    progress.rowsCopied += rows;
    progress.bytesCopied += bytes;
    tables.rowsApplied += rows;
  };
}

/** Replaces the destination's table with the snapshot's rows, and stores the slot's position with them. */
export async function copyTable(tools: CopyTools, table: SyncedTable, shape: TableShape): Promise<void> {
  const { session, slot, reader, writer } = tools;
  const { settings } = session.assignment;
  const withRows = isInInitialSync(settings.initialSync, shape);
  const readers = [reader];
  const startedAtMs = Date.now();
  const meter = trackCopy(session, table, shape.rowFilter ? null : (table.figures.size?.rowsEstimated ?? null));
  try {
    let parts: CopyText[] = [];
    if (withRows) {
      const pages = await reader.lock(shape);
      const totalPages = shape.leaves && pages > 0 ? (table.figures.size?.bytes ?? 0) / 8192 : pages;
      await joinReaders(
        tools,
        shape,
        readers,
        Math.min(settings.copyConnectionsPerTable, Math.floor(totalPages / PAGES_PER_CONNECTION)),
      );
      const ranges = pageRanges(pages, readers.length);
      const format = writer.loadFormat?.(shape);
      parts = readers.map((one, index) => one.rows(shape, ranges[index], { format, meter }));
    }
    await writer.load(shape, parts, table.job?.previous);
    failpoint('table-loaded');
    const position = formatLsn(slot.consistentLsn);
    const place = { kind: 'slot', slot: slot.name, position } as const;
    const record: TableRecord = {
      shape,
      shapeLsn: position,
      generation: table.generation,
      startedEmpty: !withRows,
      ...(!withRows && { excludedAs: { schema: shape.schema, name: shape.name } }),
      place,
    };
    await writer.commit({ position: slot.consistentLsn, records: [record] });
    failpoint('copy-committed');
    session.tables.noteStored(table, record);
    session.tables.countApplied(table, { inserts: 0, updates: 0, deletes: 0 });

    const durationMs = Date.now() - startedAtMs;
    const { rowsCopied = 0, bytesCopied = 0 } = table.figures.copy ?? {};
    if (withRows) table.figures.lastCopy = { sizeBytes: table.figures.size?.bytes ?? bytesCopied, durationMs };
    const text = withRows
      ? `Copied ${formatCountOf(rowsCopied, 'row')} (${formatBytes(bytesCopied)}) in ${formatDuration(durationMs)}.`
      : 'Starts empty, as it is excluded from initial sync.';
    session.log.note({ code: 'table_copied', text, table: shape });
  } finally {
    table.figures.copy = null;
    for (const joined of readers.slice(1)) joined.close();
  }
}
