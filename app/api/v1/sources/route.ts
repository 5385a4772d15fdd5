import { readRoute, route } from '@/app/api/handler';
import { createSource } from '@/lib/control/sources/manage-sources';
import { listSources } from '@/lib/control/sources/read-sources';
import { createSourceSchema } from '@/lib/model/api/requests';
import { sourceSchema } from '@/lib/model/sources/api';

export const GET = readRoute({ role: 'viewer', summary: 'List sources', answer: sourceSchema.array() }, ({ store }) =>
  listSources(store),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Connect a source',
    audit: 'source.create',
    body: createSourceSchema,
    status: 201,
    answer: sourceSchema,
  },
  ({ store, body }) => createSource(store, body),
);
