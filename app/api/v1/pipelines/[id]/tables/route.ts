import { readRoute } from '@/app/api/handler';
import { listPipelineTables } from '@/lib/control/tables/list-tables';
import { tableQuerySchema } from '@/lib/model/api/queries';
import { tablePageSchema } from '@/lib/model/pipelines/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "List a pipeline's tables",
    params: ['id'],
    query: tableQuerySchema,
    answer: tablePageSchema,
  },
  ({ store, params, query }) => listPipelineTables(store, params.id, query),
);
