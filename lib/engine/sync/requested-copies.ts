// The operator asks for a copy by restarting a table, by recreating the slot, or by adding a table that started empty
// to the initial sync. Each of these starts a new process, so they are taken up as a session begins.
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import { stale } from '../tables/lifecycle';

/** Lower than any restart request, and than the zero that stands for none. */
const BEFORE_ANY_REQUEST = -1;

const hasPosition = ({ place }: TableRecord): boolean => 'position' in place;

/** Gives up the record's position. Its shape is kept, so that the copy can tell what has been renamed since. */
export function superseded(record: TableRecord): TableRecord {
  const place = stale({ reason: 'A restart was asked for.', bySchemaChange: false });
  return { ...record, generation: BEFORE_ANY_REQUEST, place };
}

function hasJoinedInitialSync({ assignment, catalog }: Session, record: TableRecord): boolean {
  const { initialSync } = assignment.settings;
  const table = catalog.latest.tables.get(record.shape.oid);
  if (!record.startedEmpty || !table || !isInInitialSync(initialSync, table)) return false;
  // A table that is renamed drops off the list of exceptions, though nobody has asked for its rows.
  return initialSync.mode !== 'except' || isInInitialSync(initialSync, record.excludedAs ?? record.shape);
}

function takeUp(session: Session, record: TableRecord): TableRecord {
  if (!hasPosition(record)) return record;
  if (session.tables.isSuperseded(record)) return superseded(record);
  if (!hasJoinedInitialSync(session, record)) return record;
  if (record.shape.publishes.deletes) {
    const reason = 'It has joined the initial sync.';
    session.log.note({
      code: 'copy_needed',
      text: `${reason} Its rows are copied.`,
      table: record.shape,
      notable: true,
    });
    return { ...record, place: stale({ reason, bySchemaChange: false, isRequested: true }) };
  }
  session.log.note({
    level: 'warning',
    code: 'copy_would_lose_rows',
    text: 'It has joined the initial sync, but is not copied: the publication leaves out deletes, so the destination may hold rows that a copy would remove.',
    hint: 'Save the rows that you want to keep, then restart replication for this table.',
    table: record.shape,
    notable: true,
  });
  return record;
}

/** Stores that these tables have lost their positions, and returns all records as they then are. */
export async function takeUpRequestedCopies(session: Session, stored: TableRecord[]): Promise<TableRecord[]> {
  const records = stored.map((record) => takeUp(session, record));
  const changed = records.filter((record, index) => record !== stored[index]);
  if (changed.length > 0) await session.destination.saveTables(changed);
  return records;
}
