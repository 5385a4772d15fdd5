import { readCurrentLsn } from '@/lib/postgres/slots';
import { DestinationDown, type Writer } from '../contract/destination';
import type { Source } from '../source';
import { TableTrouble, type Batch, type ChangesStep } from './batch';
import { completeRows } from './complete-rows';

async function writeChanges(writer: Writer, source: Source, step: ChangesStep): Promise<void> {
  const { table, shape } = step;
  const mayLackRows = step.startedEmpty || shape.omitsOperations || shape.rowFilter !== null;
  const net = step.changes.finish();
  const incomplete = net.incomplete.concat(await writer.apply(shape, { ...net, mayLackRows }));
  if (incomplete.length === 0) return;
  let completed = 0;
  for await (const updates of completeRows(source, shape, incomplete, [...step.partialXids])) {
    await writer.apply(shape, { truncated: false, deletes: [], moves: [], updates, inserts: [], mayLackRows });
    completed += updates.length;
  }
  if (completed < incomplete.length) table.awaitsRowsUntilLsn = await source.control.use(readCurrentLsn);
}

/** Writes without committing. Throws a TableTrouble where one table is to blame. */
export async function writeBatch(writer: Writer, source: Source, { steps }: Batch): Promise<void> {
  for (const step of steps) {
    try {
      await (step.kind === 'alter' ? writer.alter(step.from, step.to) : writeChanges(writer, source, step));
    } catch (error) {
      throw error instanceof DestinationDown ? error : new TableTrouble(step.table, error);
    }
  }
}
