import { readRoute } from '@/app/api/handler';
import { readIngestPage } from '@/lib/control/monitoring/list-ingests';
import { ingestPageQuerySchema } from '@/lib/model/api/queries';
import { ingestPageSchema } from '@/lib/model/monitoring/ingests-api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Read a page of the cdc_ingests view',
    query: ingestPageQuerySchema,
    answer: ingestPageSchema,
  },
  ({ store, query }) => readIngestPage(store, query),
);
