import { readRoute } from '@/app/api/handler';
import { readHistory } from '@/lib/control/monitoring/read-history';
import { historyQuerySchema } from '@/lib/model/api/queries';
import { historySchema } from '@/lib/model/monitoring/history-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a pipeline's history",
    params: ['id'],
    query: historyQuerySchema,
    answer: historySchema,
  },
  ({ store, params, query }) => readHistory(store, params.id, rangeOf(query)),
);
