import type { LogQuery } from '@/lib/model/api/queries';
import type { Store } from '@/lib/store/store';
import { listLogs } from './list-logs';

const PAGE_SIZE = 1000;

/** Every matching entry, newest first, as one JSON object a line. It holds one page in memory at a time. */
export async function* downloadLogs(store: Store, query: LogQuery): AsyncGenerator<Buffer> {
  let cursor = query.cursor;
  do {
    const { entries, nextCursor } = await listLogs(store, { ...query, cursor }, PAGE_SIZE);
    yield Buffer.from(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''));
    cursor = nextCursor ?? undefined;
  } while (cursor);
}
