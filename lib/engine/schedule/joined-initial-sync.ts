// A table that started empty is copied once the operator adds it to the initial sync. That edit starts a new process, so
// it is looked for as a session begins.
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import type { TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import { stale } from '../tables/lifecycle';

function hasJoinedInitialSync({ assignment, catalog }: Session, record: TableRecord): boolean {
  const { initialSync } = assignment.settings;
  const table = catalog.latest.tables.get(record.shape.oid);
  if (!record.startedEmpty || !table || !isInInitialSync(initialSync, table)) return false;
  // A table that is renamed drops off the list of exceptions, though nobody has asked for its rows.
  return initialSync.mode !== 'except' || isInInitialSync(initialSync, record.excludedAs ?? record.shape);
}

export function takeUpInitialSync(session: Session, record: TableRecord): TableRecord {
  if (!('position' in record.place) || !hasJoinedInitialSync(session, record)) return record;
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
