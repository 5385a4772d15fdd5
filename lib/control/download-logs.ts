import type { Actor } from '@/lib/model/access';
import type { LogQuery } from '@/lib/model/api/queries';
import { visibleTo } from '@/lib/model/row-values';
import type { Store } from '@/lib/store/store';
import { listLogs } from './list-logs';

const PAGE_SIZE = 1000;

/** Every matching entry, newest first, as one JSON object a line. It holds one page in memory at a time. */
export async function* downloadLogs(store: Store, query: LogQuery, reader: Actor): AsyncGenerator<Buffer> {
  let cursor = query.cursor;
  do {
    const { entries, nextCursor } = await listLogs(store, { ...query, cursor }, reader, PAGE_SIZE);
    yield Buffer.from(entries.map((entry) => `${JSON.stringify(visibleTo(reader, entry))}\n`).join(''));
    cursor = nextCursor ?? undefined;
  } while (cursor);
}
