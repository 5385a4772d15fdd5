import { created, route } from '@/app/api/handler';
import { createPublication } from '@/lib/control/create-publication';
import { listPublications } from '@/lib/control/list-publications';
import { createPublicationSchema } from '@/lib/model/api/requests';

export const GET = route<{ id: string }>('viewer', ({ store, params }) => listPublications(store, params.id));

export const POST = route<{ id: string }>('admin', async ({ store, params, body }) =>
  created(await createPublication(store, params.id, await body(createPublicationSchema))),
);
