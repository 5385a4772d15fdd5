import { route } from '@/app/api/handler';
import { deleteSource } from '@/lib/control/sources/delete-source';
import { readSource } from '@/lib/control/sources/read-sources';
import { updateSource } from '@/lib/control/sources/update-source';
import { updateSourceSchema } from '@/lib/model/api/requests';
import { sourceSchema } from '@/lib/model/sources/api';

export const GET = route(
  { role: 'viewer', summary: 'Read a source', params: ['id'], answer: sourceSchema },
  ({ store, params }) => readSource(store, params.id),
);

export const PATCH = route(
  { role: 'admin', summary: 'Edit a source', params: ['id'], body: updateSourceSchema, answer: sourceSchema },
  ({ store, actor, params, body }) => updateSource(store, params.id, body, actor),
);

export const DELETE = route(
  { role: 'admin', summary: 'Delete a source', params: ['id'], status: 204 },
  ({ store, params }) => deleteSource(store, params.id),
);
