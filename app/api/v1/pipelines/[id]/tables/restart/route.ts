import { accepted, route } from '@/app/api/handler';
import { restartTables } from '@/lib/control/restart-tables';
import { restartScopeSchema } from '@/lib/model/api/requests';

export const POST = route<{ id: string }>('operator', async ({ store, actor, params, body }) =>
  accepted(await restartTables(store, actor, params.id, await body(restartScopeSchema))),
);
