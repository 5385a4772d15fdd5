import { route } from '@/app/api/handler';
import { readSlotHistory } from '@/lib/control/read-history';
import { historySchema } from '@/lib/model/api/history';
import { historyQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: "Read a slot's history",
    params: ['id', 'name'],
    query: historyQuerySchema,
    answer: historySchema,
  },
  ({ store, params, query }) => readSlotHistory(store, params.id, params.name, query.range),
);
