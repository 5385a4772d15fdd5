import { route } from '@/app/api/handler';
import { restartTables } from '@/lib/control/restart-tables';
import { chosenTablesSchema } from '@/lib/model/api/pipeline';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route(
  {
    role: 'operator',
    summary: 'Restart replication for tables',
    params: ['id'],
    body: restartScopeSchema,
    status: 202,
    answer: chosenTablesSchema,
  },
  ({ store, actor, params, body }) => restartTables(store, actor, params.id, body),
);
