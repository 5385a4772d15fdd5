import { route } from '@/app/api/handler';
import { createSource } from '@/lib/control/create-source';
import { listSources } from '@/lib/control/list-sources';
import { createSourceSchema } from '@/lib/model/api/requests';
import { sourceSchema } from '@/lib/model/api/source';

export const GET = route({ role: 'viewer', summary: 'List sources', answer: sourceSchema.array() }, ({ store }) =>
  listSources(store),
);

export const POST = route(
  { role: 'admin', summary: 'Connect a source', body: createSourceSchema, status: 201, answer: sourceSchema },
  ({ store, body }) => createSource(store, body),
);
