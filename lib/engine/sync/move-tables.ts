import { NEVER_WRITTEN, withPlace, type TablePlace, type TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';

/** Stores a new place for each table. No stream may be feeding them, unless it is held. */
export async function moveTables(
  session: Session,
  moves: [SyncedTable, TablePlace][],
  more: Pick<TableRecord, 'loadStarts'> = {},
): Promise<void> {
  if (moves.length === 0) return;
  const stored = moves.map(([table, place]) => {
    const { shape, generation } = table;
    const record = withPlace(
      table.record ?? { shape, shapeLsn: NEVER_WRITTEN, startedEmpty: false, generation, place },
      place,
    );
    // Storing the request's own place is what takes it up. A deliberate new start is not one of a copy that keeps failing.
    const isTakenUp = place.kind === 'stale' && place.request !== undefined && place.request === table.request;
    const afresh = isTakenUp && {
      generation,
      loadStarts: undefined,
      ...(place.request === 'copy' && { isRestarted: true }),
    };
    return { table, record: { ...record, ...afresh, ...more } };
  });
  await session.destination.saveTables(stored.map(({ record }) => record));
  for (const { table, record } of stored) session.tables.noteStored(table, record);
  session.reschedule();
}
