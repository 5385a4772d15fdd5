import { route } from '@/app/api/handler';
import { deleteSource } from '@/lib/control/delete-source';
import { readSource } from '@/lib/control/read-source';
import { updateSource } from '@/lib/control/update-source';
import { updateSourceSchema } from '@/lib/model/api/requests';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => readSource(store, params.id));

export const PATCH = route<{ id: string }>('admin', async ({ store, actor, params, body }) =>
  updateSource(store, params.id, await body(updateSourceSchema), actor),
);

export const DELETE = route<{ id: string }>('admin', ({ store, params }) => deleteSource(store, params.id));
