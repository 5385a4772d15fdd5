import { route } from '@/app/api/handler';
import { listIngests } from '@/lib/control/list-ingests';
import { ingestSchema } from '@/lib/model/api/ingests';
import { ingestQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: 'List the rows of the cdc_ingests view',
    query: ingestQuerySchema,
    answer: ingestSchema.array(),
  },
  ({ store, query }) => listIngests(store, query),
);
