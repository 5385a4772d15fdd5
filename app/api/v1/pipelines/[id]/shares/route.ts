import { created, route } from '@/app/api/handler';
import { createShare } from '@/lib/control/create-share';
import { listShares } from '@/lib/control/list-shares';
import { createShareSchema } from '@/lib/model/api/requests';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => listShares(store, params.id));

export const POST = route<{ id: string }>('operator', async ({ store, actor, params, body }) =>
  created(await createShare(store, actor, params.id, await body(createShareSchema))),
);
