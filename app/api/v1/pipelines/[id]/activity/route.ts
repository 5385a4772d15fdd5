import { route } from '@/app/api/handler';
import { listActivity } from '@/lib/control/list-activity';
import { activityQuerySchema } from '@/lib/model/api/queries';

export const GET = route<{ id: string }>('viewer', ({ store, params, query }) =>
  listActivity(store, params.id, query(activityQuerySchema).cursor),
);
