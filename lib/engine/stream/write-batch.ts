import { DestinationDown, type Writer } from '../contract/destination';
import type { Source } from '../source';
import { TableTrouble, type Batch, type ChangesStep } from './batch';
import { completeRows } from './complete-rows';

async function writeChanges(
  writer: Writer,
  source: Source,
  { shape, changes, partialXids }: ChangesStep,
): Promise<void> {
  const net = changes.finish();
  const incomplete = net.incomplete.concat(await writer.apply(shape, net));
  if (incomplete.length === 0) return;
  for await (const inserts of completeRows(source, shape, incomplete, [...partialXids])) {
    await writer.apply(shape, { truncated: false, deletes: [], moves: [], updates: [], inserts });
  }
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
