import { formatLsn, parseLsn } from '@/lib/model/lsn';
import { closeConnection } from '@/lib/postgres/connection';
import type { NewSlot } from '@/lib/postgres/replication-commands';
import { CopyNeeded } from '../contract/destination';
import { failpoint } from '../failpoint';
import { planChange } from '../schema/plan-change';
import { LEFT_PUBLICATION, type SyncedTable } from '../tables/synced-table';
import { trackCopy } from './copy-table';
import { createSlotVisibly, reserveSlotName } from './create-slot';
import type { Job } from './job-context';
import { runSideStream } from './side-stream';
import { SnapshotReader } from './snapshot-reader';

/** The table has to be at exactly the snapshot's position. */
async function replaceChangedPartitions(
  job: Job,
  table: SyncedTable,
  { snapshot, consistentLsn }: NewSlot,
): Promise<void> {
  const { session } = job;
  const { record } = table;
  if (record?.place.kind !== 'slot') return;
  const reader = await SnapshotReader.open(session, snapshot, job.signal);
  try {
    const shape = (await reader.readShapes([table.oid])).get(table.oid);
    if (!shape) throw new CopyNeeded(LEFT_PUBLICATION.reason);
    const plan = planChange(record.shape, shape);
    if (plan.kind === 'copy') throw new CopyNeeded(plan.reason);
    if (plan.kind === 'keep') return;

    await reader.lock(shape);
    const writer = await session.destination.openWriter();
    try {
      await writer.replaceWhere(
        shape,
        plan.condition,
        trackCopy(session, table, null)(reader.rows(shape, plan.condition)),
      );
      failpoint('partitions-replaced');
      const refreshed = { ...record, shape, shapeLsn: formatLsn(consistentLsn) };
      await writer.commit({ position: parseLsn(record.place.position), records: [refreshed] });
      session.tables.noteStored(table, refreshed);
    } finally {
      writer.close();
    }
    const text = 'Partitions were attached, removed or emptied; only their rows were replaced.';
    session.log.note({ code: 'schema_changed', text, table: shape, notable: true });
  } finally {
    table.copy = null;
    reader.close();
  }
}

/**
 * Rows enter and leave a partitioned table with no change in the stream. This takes a snapshot, replays the table up
 * to it, and replaces the ranges of the partitions that differ, which for one that was dropped is just a delete.
 */
export async function refreshPartitions(job: Job, table: SyncedTable): Promise<void> {
  const { session } = job;
  const exporter = await session.source.connectForReplication(job.signal);
  const name = reserveSlotName(session);
  try {
    const slot = await createSlotVisibly(session, exporter, name, { temporary: true });
    await runSideStream(job, [table], (side) =>
      side.hold(slot.consistentLsn, () => {
        side.close();
      }),
    );
    await replaceChangedPartitions(job, table, slot);
    table.needsRefresh = false;
  } finally {
    closeConnection(exporter.client);
    session.busySlots.delete(name);
  }
}
