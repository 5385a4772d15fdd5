import { readRoute } from '@/app/api/handler';
import { listActivity } from '@/lib/control/pipelines/read-pipelines';
import { activityQuerySchema } from '@/lib/model/api/queries';
import { activityEntrySchema, pageSchema } from '@/lib/model/monitoring/logs-api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "List a pipeline's activity",
    params: ['id'],
    query: activityQuerySchema,
    answer: pageSchema(activityEntrySchema),
  },
  ({ store, params, query }) => listActivity(store, params.id, query),
);
