import { route } from '@/app/api/handler';
import { restartTables } from '@/lib/control/restart-tables';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route(
  {
    role: 'operator',
    summary: 'Restart replication for tables',
    params: ['id'],
    body: restartScopeSchema,
    status: 202,
  },
  ({ store, actor, params, body }) => restartTables(store, actor, params.id, body),
);
