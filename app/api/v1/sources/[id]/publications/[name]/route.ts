import { readRoute, route } from '@/app/api/handler';
import { readPublicationDefinition } from '@/lib/control/publications/read-publications';
import { updatePublication } from '@/lib/control/publications/save-publication';
import { publicationDefinitionSchema, updatePublicationSchema } from '@/lib/model/publications/api';
import { publicationSchema } from '@/lib/model/sources/api';

// Not for viewers: a row filter holds values from the rows.
export const GET = readRoute(
  {
    role: 'admin',
    summary: "Read a publication's definition",
    params: ['id', 'name'],
    answer: publicationDefinitionSchema,
  },
  ({ store, params }) => readPublicationDefinition(store, params.id, params.name),
);

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Change a publication',
    audit: 'publication.update',
    params: ['id', 'name'],
    body: updatePublicationSchema,
    answer: publicationSchema,
  },
  ({ store, params, body }) => updatePublication(store, { sourceId: params.id, name: params.name }, body),
);
