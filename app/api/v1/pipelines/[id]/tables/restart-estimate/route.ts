import { route } from '@/app/api/handler';
import { estimateRestart } from '@/lib/control/estimate-restart';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route(
  { role: 'viewer', summary: 'Estimate a restart of tables', params: ['id'], body: restartScopeSchema },
  ({ store, params, body }) => estimateRestart(store, params.id, body),
);
