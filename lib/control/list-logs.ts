import type { LogEntry, Page } from '@/lib/model/api/logs';
import type { LogQuery } from '@/lib/model/api/queries';
import { selectLogs, type LogRow } from '@/lib/store/logs';
import type { Store } from '@/lib/store/store';

const PAGE_SIZE = 100;

/** `wording` is `summary` for anyone who may not see rows. */
export function toLogEntry(row: LogRow, wording: 'message' | 'summary'): LogEntry {
  const { id, pipelineId, pipelineName, tableSchema, tableName, level, code, hint, count } = row;
  const table = tableSchema === null || tableName === null ? null : { schema: tableSchema, name: tableName };
  const [firstAt, at] = [row.firstAt.toISOString(), row.at.toISOString()];
  return { id, pipelineId, pipelineName, table, level, code, message: row[wording], hint, count, firstAt, at };
}

export async function listLogs(store: Store, query: LogQuery = {}, pageSize = PAGE_SIZE): Promise<Page<LogEntry>> {
  const { entries, nextCursor } = await selectLogs(store.db, query, pageSize);
  return { entries: entries.map((row) => toLogEntry(row, 'message')), nextCursor };
}
