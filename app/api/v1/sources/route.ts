import { route } from '@/app/api/handler';
import { createSource } from '@/lib/control/create-source';
import { listSources } from '@/lib/control/list-sources';
import { createSourceSchema } from '@/lib/model/api/requests';

export const GET = route({ role: 'viewer', summary: 'List sources' }, ({ store }) => listSources(store));

export const POST = route(
  { role: 'admin', summary: 'Connect a source', body: createSourceSchema, status: 201 },
  ({ store, body }) => createSource(store, body),
);
