import { route } from '@/app/api/handler';
import { readIngestPage } from '@/lib/control/list-ingests';
import { ingestPageQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  { role: 'viewer', summary: 'Read a page of the cdc_ingests view', query: ingestPageQuerySchema },
  ({ store, query }) => readIngestPage(store, query),
);
