import { readRoute, route } from '@/app/api/handler';
import { createSilence, listSilences } from '@/lib/control/alerts/manage-silences';
import { createSilenceSchema, silenceSchema } from '@/lib/model/alerts/silences';

export const GET = readRoute(
  { role: 'viewer', summary: 'List the silences that are active or scheduled', answer: silenceSchema.array() },
  ({ store }) => listSilences(store),
);

export const POST = route(
  {
    role: 'operator',
    summary: 'Silence alerts',
    audit: 'silence.create',
    body: createSilenceSchema,
    status: 201,
    answer: silenceSchema,
  },
  ({ store, body }) => createSilence(store, body),
);
