import { route } from '@/app/api/handler';
import { listLogs } from '@/lib/control/list-logs';
import { logEntrySchema, pageSchema } from '@/lib/model/api/logs';
import { logQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  { role: 'viewer', summary: 'List logs', query: logQuerySchema, answer: pageSchema(logEntrySchema) },
  ({ store, caller, query }) => listLogs(store, query, caller),
);
