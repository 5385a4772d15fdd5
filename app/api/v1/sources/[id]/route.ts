import { readRoute, route } from '@/app/api/handler';
import { deleteSource, updateSource } from '@/lib/control/sources/manage-sources';
import { readSource } from '@/lib/control/sources/read-sources';
import { updateSourceSchema } from '@/lib/model/api/requests';
import { sourceSchema } from '@/lib/model/sources/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read a source', params: ['id'], answer: sourceSchema },
  ({ store, params }) => readSource(store, params.id),
);

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Edit a source',
    audit: 'source.update',
    params: ['id'],
    body: updateSourceSchema,
    answer: sourceSchema,
  },
  ({ store, params, body }) => updateSource(store, params.id, body),
);

export const DELETE = route(
  { role: 'admin', summary: 'Delete a source', audit: 'source.delete', params: ['id'], status: 204 },
  ({ store, params }) => deleteSource(store, params.id),
);
