import { route } from '@/app/api/handler';
import { listActivity } from '@/lib/control/list-activity';
import { activityQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  { role: 'viewer', summary: "List a pipeline's activity", params: ['id'], query: activityQuerySchema },
  ({ store, params, query }) => listActivity(store, params.id, query.cursor),
);
