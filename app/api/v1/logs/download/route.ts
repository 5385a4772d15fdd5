import { Readable } from 'node:stream';
import { download, readRoute } from '@/app/api/handler';
import { downloadLogs } from '@/lib/control/monitoring/read-logs';
import { logQuerySchema } from '@/lib/model/api/queries';

export const GET = readRoute(
  { role: 'viewer', summary: 'Download logs', query: logQuerySchema, produces: 'text/plain' },
  ({ store, caller, query }) => {
    const lines = Readable.toWeb(
      Readable.from(downloadLogs(store, query, caller), { objectMode: false }),
    ) as ReadableStream;
    // JSON Lines has no registered media type, and some clients parse any type with "json" in it as one document.
    return Promise.resolve(download(lines, 'tailrace-logs', 'jsonl', 'text/plain; charset=utf-8'));
  },
);
