import { readRoute } from '@/app/api/handler';
import { listIngests } from '@/lib/control/monitoring/list-ingests';
import { ingestQuerySchema } from '@/lib/model/api/queries';
import { ingestSchema } from '@/lib/model/monitoring/ingests-api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'List the rows of the cdc_ingests view',
    query: ingestQuerySchema,
    answer: ingestSchema.array(),
  },
  ({ store, query }) => listIngests(store, query),
);
