import { formatBytes, formatCount, formatCountOf, formatDuration } from '@/lib/model/format';
import type { LoadMethod, LoadProgress } from '@/lib/model/tables/load';
import type { CopyMeter } from '@/lib/postgres/replication/copy-out';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';

export function newProgress(method: LoadMethod): LoadProgress {
  const differences = method === 'repair' ? { added: 0, changed: 0, removed: 0, kept: 0 } : null;
  return { startedAt: new Date().toISOString(), rowsCopied: 0, bytesCopied: 0, differences };
}

export function meterOf({ tables }: Session, progress: LoadProgress): CopyMeter {
  return (rows, bytes) => {
    progress.rowsCopied += rows;
    progress.bytesCopied += bytes;
    tables.rowsApplied += rows;
  };
}

/** A copy of the figures, with the time of the work that is under way counted in. */
export function upToDate({ figures }: SyncedTable, progress: LoadProgress): LoadProgress {
  const runningMs = figures.reading ? Date.now() - figures.reading.sinceMs : 0;
  return { ...structuredClone(progress), workedMs: (progress.workedMs ?? 0) + runningMs };
}

/** Shows the table as being copied or repaired while `work` runs, with the figures that it keeps in `progress`. */
export async function showingProgress<Result>(
  table: SyncedTable,
  progress: LoadProgress,
  work: () => Promise<Result>,
): Promise<Result> {
  const { figures } = table;
  const outer = figures.reading;
  figures.reading = outer ?? { progress, sinceMs: Date.now() };
  try {
    return await work();
  } finally {
    if (!outer) progress.workedMs = upToDate(table, progress).workedMs;
    figures.reading = outer;
  }
}

/** Call once the table that people read has all of its rows. */
export function announceLoaded({ tables, log }: Session, table: SyncedTable, progress: LoadProgress): void {
  const { figures, shape } = table;
  const { workedMs: durationMs = 0, rowsCopied, bytesCopied, differences } = upToDate(table, progress);
  const [rows, took] = [formatCountOf(rowsCopied, 'row'), formatDuration(durationMs)];
  tables.countApplied(table, { inserts: 0, updates: 0, deletes: 0 });
  tables.succeed(table, 'initial_load');
  Object.assign(table.retries, { isSlowToRead: false, needsOneSnapshot: false });
  if (!differences) {
    figures.lastCopy = { sizeBytes: figures.size?.bytes ?? bytesCopied, durationMs };
    log.note({ code: 'table_copied', text: `Copied ${rows} (${formatBytes(bytesCopied)}) in ${took}.`, table: shape });
    return;
  }
  const finishedAt = new Date().toISOString();
  figures.lastRepair = { ...differences, rowsCompared: rowsCopied, bytesSent: bytesCopied, durationMs, finishedAt };
  const counts = (['added', 'changed', 'removed'] as const).map((kind) => `${formatCount(differences[kind])} ${kind}`);
  const kept = ` Kept ${formatCountOf(differences.kept, 'row')} that only the destination has, as the publication leaves out deletes.`;
  const text = `Repaired in ${took}: ${rows} compared, ${counts.join(', ')}.${differences.kept > 0 ? kept : ''}`;
  log.note({ code: 'table_repaired', text, table: shape, notable: true });
}
