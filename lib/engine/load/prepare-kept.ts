import type { TableShape } from '@/lib/model/tables/table-shape';
import { hasStaging } from '../contract/records';
import { readableShape } from '../tables/choose-method';
import type { SyncedTable } from '../tables/synced-table';
import type { SnapshotTools } from './first-record';

/** Readies the rows that only the destination has, kept ones and the history, for a copy or a repair into `shape`. */
export async function prepareKept(
  { job, snapshot, writer }: SnapshotTools,
  table: SyncedTable,
  shape: TableShape,
): Promise<void> {
  const { record, job: running } = table;
  await writer.prepareHistory(shape, readableShape(record), snapshot.lsn);
  const masked = running?.previous && (await writer.maskKeptRows(running.previous, shape));
  if (!masked || !record) return;
  // The record is committed with the rows, so that no value is hashed twice.
  const next =
    record.load && hasStaging(record)
      ? { ...record, load: { ...record.load, previous: masked } }
      : { ...record, shape: masked };
  await writer.commit({ position: snapshot.lsn, records: [next] });
  job.session.tables.noteStored(table, next);
  running.previous = masked;
}
