import { route } from '@/app/api/handler';
import { restartTables } from '@/lib/control/tables/restart-tables';
import { restartScopeSchema } from '@/lib/model/api/requests';
import { chosenTablesSchema } from '@/lib/model/pipelines/api';

export const POST = route(
  {
    role: 'operator',
    summary: 'Restart replication for tables',
    audit: 'pipeline.restart_tables',
    params: ['id'],
    body: restartScopeSchema,
    status: 202,
    answer: chosenTablesSchema,
  },
  ({ store, params, body }) => restartTables(store, params.id, body),
);
