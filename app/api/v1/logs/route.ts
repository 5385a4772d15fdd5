import { readRoute } from '@/app/api/handler';
import { listLogs } from '@/lib/control/monitoring/read-logs';
import { logQuerySchema } from '@/lib/model/api/queries';
import { logEntrySchema, pageSchema } from '@/lib/model/monitoring/logs-api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List logs', query: logQuerySchema, answer: pageSchema(logEntrySchema) },
  ({ store, caller, query }) => listLogs(store, query, caller),
);
