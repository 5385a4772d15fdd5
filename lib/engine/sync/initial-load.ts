import { DiagnosedError } from '@/lib/model/failure';
import { isSameTable } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { closeConnection } from '@/lib/postgres/connection/connection';
import type { Writer } from '../contract/destination';
import { TryAgain } from '../contract/errors';
import { failpoint } from '../contract/failpoint';
import { lockedOnSource } from '../source';
import { copyTable } from './copy-table';
import { createSlotVisibly } from './create-slot';
import { blame, type Job } from './job-context';
import { SnapshotReader } from './snapshot-reader';

/**
 * A table that joins a publication loses the earlier rows of transactions then open. Making a slot waits those out,
 * but only if the table had joined before that began.
 */
function checkShape(beforeSlot: TableShape, shape: TableShape | undefined): TableShape {
  if (shape?.membership !== beforeSlot.membership || !isSameTable(shape, beforeSlot)) {
    throw new TryAgain('The table was renamed or published anew as its copy began, so the copy starts again.');
  }
  if (shape.problem) {
    throw new DiagnosedError({ code: 'not_replicable', summary: shape.problem.message, hint: shape.problem.fix });
  }
  if (shape.isObscured) throw lockedOnSource();
  return shape;
}

/** Makes the job's slot, and copies each of its tables under that slot's snapshot. One that fails leaves the rest. */
export async function loadTables(job: Job): Promise<void> {
  const { session, signal } = job;
  const beforeSlot = job.tables.map((table) => ({ table, shape: table.shape }));
  const exporter = await session.source.connectForReplication(signal);
  let reader: SnapshotReader | undefined;
  let writer: Writer | undefined;
  try {
    const slot = { name: job.slot, ...(await createSlotVisibly(session, exporter, job.slot)) };
    failpoint('sync-slot-created');
    for (const { job: running } of job.tables) if (running) running.slot = slot.name;
    reader = await SnapshotReader.open(session, slot.snapshot, signal);
    const shapes = await reader.readShapes(job.tables.map(({ oid }) => oid));

    for (const { table, shape } of beforeSlot) {
      if (table.isPaused) continue;
      try {
        reader ??= await SnapshotReader.open(session, slot.snapshot, signal);
        writer ??= await session.destination.openWriter();
        await copyTable({ session, slot, reader, writer, signal }, table, checkShape(shape, shapes.get(table.oid)));
        session.tables.succeed(table, 'initial_load');
      } catch (error) {
        reader?.close();
        writer?.close();
        reader = writer = undefined;
        blame(job, table, 'initial_load', error);
      }
    }
  } finally {
    reader?.close();
    writer?.close();
    closeConnection(exporter.client);
  }
}
