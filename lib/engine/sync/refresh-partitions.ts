import { DiagnosedError } from '@/lib/model/failure';
import { formatBytes } from '@/lib/model/format';
import { formatLsn, parseLsn } from '@/lib/model/lsn';
import { readTableSizes } from '@/lib/postgres/catalog/table-sizes';
import { closeConnection } from '@/lib/postgres/connection/connection';
import type { NewSlot } from '@/lib/postgres/replication/commands';
import { CopyNeeded, SchemaChanged } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import { planChange } from '../schema/plan-change';
import type { Session } from '../session-context';
import { lockedOnSource } from '../source';
import { LEFT_PUBLICATION } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { trackCopy } from './copy-table';
import { createSlotVisibly } from './create-slot';
import type { Job } from './job-context';
import { runSideStream } from './side-stream';
import { SnapshotReader } from './snapshot-reader';

/** The table keeps its place meanwhile, so that raising the limit costs these partitions' rows and no more. */
async function refuseIfTooLarge({ source, assignment }: Session, leafOids: number[]): Promise<void> {
  const leaves = leafOids.map((oid) => ({ oid, leaves: null }));
  const sizes = await source.control.use((client) => readTableSizes(client, leaves));
  const bytes = [...sizes.values()].reduce((sum, size) => sum + size.bytes, 0);
  const limit = assignment.settings.maxAutomaticCopyBytes;
  if (bytes <= limit) return;
  throw new DiagnosedError({
    code: 'copy_too_large',
    summary: `Partitions of ${formatBytes(bytes)} need copying, which is over the largest automatic copy, ${formatBytes(limit)}.`,
    hint: 'Raise Largest automatic copy to have just those copied, or restart replication for the whole table.',
  });
}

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
    if (plan.kind === 'copy') throw new SchemaChanged(plan.reason);
    if (plan.kind === 'keep') return;
    if (plan.kind === 'unknown') throw lockedOnSource();
    await refuseIfTooLarge(session, plan.leafOids);

    await reader.lock(shape);
    const writer = await session.destination.openWriter();
    try {
      await writer.replaceWhere(
        shape,
        plan.condition,
        reader.rows(shape, plan.condition, { meter: trackCopy(session, table, null) }),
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
    table.figures.copy = null;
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
  const lease = session.slotLeases.take();
  try {
    const slot = await createSlotVisibly(session, exporter, lease.slot, { temporary: true });
    await runSideStream(job, [table], (side) =>
      side.hold(slot.consistentLsn, () => {
        side.close();
      }),
    );
    await replaceChangedPartitions(job, table, slot);
    table.apply({ kind: 'partitions refreshed' });
  } finally {
    closeConnection(exporter.client);
    lease.release();
  }
}
