import { readRoute } from '@/app/api/handler';
import { readTableDetail } from '@/lib/control/tables/read-table';
import { tableDetailQuerySchema, tableDetailSchema } from '@/lib/model/tables/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read one of a pipeline's tables",
    params: ['id'],
    query: tableDetailQuerySchema,
    answer: tableDetailSchema,
  },
  ({ store, params, query }) => readTableDetail(store, params.id, query),
);
