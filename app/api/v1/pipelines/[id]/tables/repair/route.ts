import { route } from '@/app/api/handler';
import { repairTables } from '@/lib/control/tables/restart-tables';
import { restartScopeSchema } from '@/lib/model/api/requests';
import { chosenTablesSchema } from '@/lib/model/pipelines/api';

export const POST = route(
  {
    role: 'operator',
    summary: 'Repair tables, writing only the rows that differ',
    audit: 'pipeline.repair_tables',
    params: ['id'],
    body: restartScopeSchema,
    status: 202,
    answer: chosenTablesSchema,
  },
  ({ store, params, body }) => repairTables(store, params.id, body),
);
