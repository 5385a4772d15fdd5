import { route } from '@/app/api/handler';
import { readHistory } from '@/lib/control/read-history';
import { historySchema } from '@/lib/model/api/history';
import { historyQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: "Read a pipeline's history",
    params: ['id'],
    query: historyQuerySchema,
    answer: historySchema,
  },
  ({ store, params, query }) => readHistory(store, params.id, query.range),
);
