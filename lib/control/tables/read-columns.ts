// Each side is read by a call of its own, so that one which is down does not hide the other.
import pLimit, { type LimitFunction } from 'p-limit';
import { destinationAdmin } from '@/lib/destinations/registry';
import { DELETED_AT, deliveredNames } from '@/lib/model/rules/delivered-shape';
import type { DestinationColumns, SourceColumns } from '@/lib/model/tables/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';
import { keyColumns } from '@/lib/model/tables/table-shape';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { readColumns } from '@/lib/postgres/catalog/table-columns';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { findTable } from '@/lib/store/tables/tables';
import { ControlError, found, refusingFailure } from '../control-error';
import { withSource } from '../sources/with-source';

export async function readSourceColumns(store: Store, id: string, table: TableName): Promise<SourceColumns> {
  const { sourceId, publication } = found(await findPipeline(store.db, id), 'pipeline');
  const { oid } = found(await findTable(store.db, id, table), 'table');
  return withSource(store, sourceId, async (client) => {
    const [shape] = (await readPublication(client, publication, [oid]))?.tables ?? [];
    // A stopped pipeline has not heard of a rename, and the shape has.
    const named = shape ?? table;
    const all = (await readColumns(client, [named])).get(tableKey(named));
    const published = new Set(shape?.columns.map(({ name }) => name));
    const key = new Set(shape && keyColumns(shape).map(({ name }) => name));
    return {
      columns:
        all?.map(({ name, type }) => ({ name, type, isKey: key.has(name), isPublished: published.has(name) })) ?? null,
      rowFilter: shape?.rowFilter ?? null,
    };
  });
}

/** Any viewer can ask, and a script in a loop must not use up the destination's connections. */
const DESTINATION_READS = { atOnce: 2, waiting: 20 };
const queues = new Map<string, LimitFunction>();
/** Everyone who opens a table's page while it is being read gets that one answer. */
const underWay = new Map<string, Promise<DestinationColumns>>();

function explainAdded({ columns, ...rest }: DestinationColumns): DestinationColumns {
  const note = 'When the source deleted the row';
  return { ...rest, columns: columns?.map((one) => (one.name === DELETED_AT.name ? { ...one, note } : one)) ?? null };
}

export async function readDestinationColumns(store: Store, id: string, table: TableName): Promise<DestinationColumns> {
  const pipeline = found(await findPipeline(store.db, id), 'pipeline');
  // The destination's other tables are none of a viewer's business.
  const [placed] = deliveredNames(found(await findTable(store.db, id, table), 'table'));
  const key = `${id} ${tableKey(placed)}`;
  const shared = underWay.get(key);
  if (shared) return shared;
  const queue = queues.get(id) ?? pLimit(DESTINATION_READS.atOnce);
  queues.set(id, queue);
  if (queue.pendingCount >= DESTINATION_READS.waiting) {
    const message = `${DESTINATION_READS.waiting} requests are already waiting for this destination.`;
    throw new ControlError(429, { code: 'destination_busy', message, hint: 'Send fewer at a time.' });
  }
  const admin = destinationAdmin(unsealDestination(store, pipeline));
  const reading = refusingFailure(queue(() => admin.readColumns(placed).then(explainAdded))).finally(() =>
    underWay.delete(key),
  );
  underWay.set(key, reading);
  return reading;
}
