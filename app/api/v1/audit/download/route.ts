import { Readable } from 'node:stream';
import { download, readRoute } from '@/app/api/handler';
import { downloadAudit } from '@/lib/control/audit/read-audit';
import { auditQuerySchema } from '@/lib/model/audit/query';

export const GET = readRoute(
  { role: 'admin', summary: 'Download the audit log', query: auditQuerySchema, produces: 'text/csv' },
  ({ store, query }) => {
    const lines = Readable.toWeb(Readable.from(downloadAudit(store, query), { objectMode: false })) as ReadableStream;
    return Promise.resolve(download(lines, 'tailrace-audit', 'csv', 'text/csv; charset=utf-8'));
  },
);
