import { readRoute } from '@/app/api/handler';
import { readSlotHistory } from '@/lib/control/monitoring/read-history';
import { historyQuerySchema } from '@/lib/model/api/queries';
import { historySchema } from '@/lib/model/monitoring/history-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a slot's history",
    params: ['id', 'name'],
    query: historyQuerySchema,
    answer: historySchema,
  },
  ({ store, params, query }) => readSlotHistory(store, params.id, params.name, rangeOf(query)),
);
