import { route } from '@/app/api/handler';
import { readHistory } from '@/lib/control/read-history';
import { historyQuerySchema } from '@/lib/model/api/queries';

export const GET = route<{ id: string }>('viewer', ({ store, params, query }) =>
  readHistory(store, params.id, query(historyQuerySchema).range),
);
