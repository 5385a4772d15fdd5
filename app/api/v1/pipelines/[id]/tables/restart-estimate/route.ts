import { route } from '@/app/api/handler';
import { estimateRestart } from '@/lib/control/estimate-restart';
import { restartEstimateSchema } from '@/lib/model/api/pipeline';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route(
  {
    role: 'viewer',
    summary: 'Estimate a restart of tables',
    params: ['id'],
    body: restartScopeSchema,
    answer: restartEstimateSchema,
  },
  ({ store, params, body }) => estimateRestart(store, params.id, body),
);
