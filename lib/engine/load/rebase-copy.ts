import { formatLsn } from '@/lib/model/lsn';
import type { SchemaChanged } from '../contract/errors';
import { hasStaging } from '../contract/records';
import { targetShape } from '../stream/target-shape';
import { SlotSnapshot } from '../sync/slot-snapshot';
import { isResumable, keepsRows, needsAltering } from '../tables/choose-method';
import { checkShape } from './begin-loads';
import { FIRST_RANGE, type Load } from './load';
import { TableReader } from './table-reader';

/**
 * A migration can leave the slot's changes impossible to replay, as when a column came and went. Most of the rows in the
 * staging table are still right, and may have taken days to copy. So the copy skips its slot ahead to now, and goes on as
 * a repair of its staging table. Throws `change` where it has to start over.
 */
export async function rebaseCopy(load: Load, change: SchemaChanged): Promise<void> {
  const { job, table, writer, record } = load;
  const { session, signal } = job;
  const mayGoOn = record.load.request !== undefined || session.assignment.settings.onSchemaChange !== 'error';
  if (!hasStaging(record) || !isResumable(record.shape) || !mayGoOn) throw change;
  if (record.load.cursor.kind === 'pages') {
    await writer.sealStaging(record.shape);
    await load.advance(FIRST_RANGE);
  }
  const beforeSlot = (await session.catalog.read()).tables.get(table.oid) ?? table.shape;
  const snapshot = await SlotSnapshot.take(session, signal);
  let reader: TableReader | undefined;
  try {
    reader = await TableReader.open(session, signal, snapshot);
    const shape = checkShape(beforeSlot, (await reader.readShapes([table.oid])).get(table.oid));
    if (!isResumable(shape) || !keepsRows(record.shape, shape)) throw change;
    await snapshot.untilOthersSeeIt();
    if (needsAltering(record.shape, shape)) await writer.alter(load.target, targetShape(record, shape));
    const position = formatLsn(snapshot.lsn);
    await load.advance(FIRST_RANGE, {
      shape,
      shapeLsn: position,
      place: { kind: 'slot', slot: job.slot, position },
      loadStarts: (record.loadStarts ?? 0) + 1,
    });
    table.apply({ kind: 'partitions refreshed' });
  } finally {
    reader?.close();
    snapshot.close();
  }
  const text = `${change.message} The rows that were copied so far are compared with the source, and the copy goes on.`;
  session.log.note({ code: 'schema_changed', text, table: table.shape, notable: true });
}
