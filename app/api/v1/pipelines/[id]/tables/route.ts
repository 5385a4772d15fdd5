import { route } from '@/app/api/handler';
import { listPipelineTables } from '@/lib/control/list-pipeline-tables';
import { tablePageSchema } from '@/lib/model/api/pipeline';
import { tableQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: "List a pipeline's tables",
    params: ['id'],
    query: tableQuerySchema,
    answer: tablePageSchema,
  },
  ({ store, params, query }) => listPipelineTables(store, params.id, query),
);
