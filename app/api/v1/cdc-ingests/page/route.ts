import { route } from '@/app/api/handler';
import { readIngestPage } from '@/lib/control/list-ingests';
import { ingestPageSchema } from '@/lib/model/api/ingests';
import { ingestPageQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: 'Read a page of the cdc_ingests view',
    query: ingestPageQuerySchema,
    answer: ingestPageSchema,
  },
  ({ store, query }) => readIngestPage(store, query),
);
