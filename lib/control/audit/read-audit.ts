import { auditEntrySchema, type AuditEntry } from '@/lib/model/audit/api';
import type { AuditQuery } from '@/lib/model/audit/query';
import { CSV_HEADER, csvLine } from '@/lib/model/audit/csv';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { selectAuditEntries } from '@/lib/store/audit/entries';
import type { Store } from '@/lib/store/store';
import { toAnswer } from '../to-answer';

const PAGE_SIZE = 100;

export async function listAudit(store: Store, query: AuditQuery = {}): Promise<Page<AuditEntry>> {
  const { entries, nextCursor } = await selectAuditEntries(store.db, query, PAGE_SIZE);
  return { entries: entries.map((row) => toAnswer(auditEntrySchema, row)), nextCursor };
}

/** Every matching entry, newest first. It holds one page in memory at a time. */
export async function* downloadAudit(store: Store, query: AuditQuery): AsyncGenerator<Buffer> {
  yield Buffer.from(CSV_HEADER);
  let cursor = query.cursor;
  do {
    const { entries, nextCursor } = await listAudit(store, { ...query, cursor });
    yield Buffer.from(entries.map(csvLine).join(''));
    cursor = nextCursor ?? undefined;
  } while (cursor);
}
