import type { RoleHolder } from '@/lib/model/access/roles';
import { mayReadRowValues, visibleTo } from '@/lib/model/access/row-values';
import type { LogQuery } from '@/lib/model/api/queries';
import { logEntrySchema, type LogEntry, type Page } from '@/lib/model/monitoring/logs-api';
import { selectLogs, type LogRow, type Wording } from '@/lib/store/monitoring/logs';
import type { Store } from '@/lib/store/store';
import { toAnswer } from '../to-answer';

const PAGE_SIZE = 100;

/** `wording` is `summary` for anyone who may not see rows. */
export function toLogEntry(row: LogRow, wording: Wording): LogEntry {
  const { tableSchema: schema, tableName: name } = row;
  const table = schema === null || name === null ? null : { schema, name };
  return toAnswer(logEntrySchema, { ...row, table, message: row[wording] });
}

/** A search covers only what its reader may see, since which entries match would otherwise give a hidden value away. */
export async function listLogs(
  store: Store,
  query: LogQuery = {},
  reader: RoleHolder | null = null,
  pageSize = PAGE_SIZE,
): Promise<Page<LogEntry>> {
  const { entries, nextCursor } = await selectLogs(
    store.db,
    query,
    pageSize,
    mayReadRowValues(reader) ? 'message' : 'summary',
  );
  return { entries: entries.map((row) => toLogEntry(row, 'message')), nextCursor };
}

const DOWNLOAD_PAGE_SIZE = 1000;

/** Every matching entry, newest first, as one JSON object a line. It holds one page in memory at a time. */
export async function* downloadLogs(store: Store, query: LogQuery, reader: RoleHolder): AsyncGenerator<Buffer> {
  let cursor = query.cursor;
  do {
    const { entries, nextCursor } = await listLogs(store, { ...query, cursor }, reader, DOWNLOAD_PAGE_SIZE);
    yield Buffer.from(entries.map((entry) => `${JSON.stringify(visibleTo(reader, entry))}\n`).join(''));
    cursor = nextCursor ?? undefined;
  } while (cursor);
}
