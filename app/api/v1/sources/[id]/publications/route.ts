import { readRoute, route } from '@/app/api/handler';
import { listPublications } from '@/lib/control/publications/read-publications';
import { createPublication } from '@/lib/control/publications/save-publication';
import { createPublicationSchema } from '@/lib/model/publications/api';
import { publicationSchema } from '@/lib/model/sources/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List publications', params: ['id'], answer: publicationSchema.array() },
  ({ store, params }) => listPublications(store, params.id),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Create a publication',
    audit: 'publication.create',
    params: ['id'],
    body: createPublicationSchema,
    status: 201,
    answer: publicationSchema,
  },
  ({ store, params, body }) => createPublication(store, params.id, body),
);
