import { created, route } from '@/app/api/handler';
import { createSource } from '@/lib/control/create-source';
import { listSources } from '@/lib/control/list-sources';
import { createSourceSchema } from '@/lib/model/api/requests';

export const GET = route('viewer', ({ store }) => listSources(store));

export const POST = route('admin', async ({ store, body }) =>
  created(await createSource(store, await body(createSourceSchema))),
);
