import { NEVER_WRITTEN, type TablePlace } from '../contract/records';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';

/** Stores a new place for each table. No stream may be feeding them, unless it is held. */
export async function moveTables(session: Session, moves: [SyncedTable, TablePlace][]): Promise<void> {
  if (moves.length === 0) return;
  const stored = moves.map(([table, place]) => {
    const { shape, generation, record, lastRecord } = table;
    const first = { shape, shapeLsn: NEVER_WRITTEN, startedEmpty: false, ...lastRecord, generation };
    return { table, record: { ...(record ?? first), place } };
  });
  await session.destination.saveTables(stored.map(({ record }) => record));
  for (const { table, record } of stored) session.tables.noteStored(table, record);
  session.reschedule();
}
