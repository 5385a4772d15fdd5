import { openRoute } from '@/app/api/handler';
import { readSupportView } from '@/lib/control/read-support-view';
import { historyQuerySchema } from '@/lib/model/api/queries';

export const GET = openRoute<{ secret: string }>(({ store, params, query }) =>
  readSupportView(store, params.secret, query(historyQuerySchema).range),
);
