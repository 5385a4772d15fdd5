import { route } from '@/app/api/handler';
import { estimateRestart } from '@/lib/control/estimate-restart';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route<{ id: string }>('viewer', async ({ store, params, body }) =>
  estimateRestart(store, params.id, await body(restartScopeSchema)),
);
