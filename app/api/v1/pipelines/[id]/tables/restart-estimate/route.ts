import { route } from '@/app/api/handler';
import { estimateRestart } from '@/lib/control/tables/estimate-restart';
import { restartScopeSchema } from '@/lib/model/api/requests';
import { restartEstimateSchema } from '@/lib/model/pipelines/api';

export const POST = route(
  {
    role: 'viewer',
    summary: 'Estimate a restart of tables',
    audit: 'changes nothing',
    params: ['id'],
    body: restartScopeSchema,
    answer: restartEstimateSchema,
  },
  ({ store, params, body }) => estimateRestart(store, params.id, body, 'copy'),
);
