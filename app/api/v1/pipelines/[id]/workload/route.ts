import { readRoute } from '@/app/api/handler';
import { readWorkload } from '@/lib/control/monitoring/read-workload';
import { historyQuerySchema } from '@/lib/model/api/queries';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { workloadSchema } from '@/lib/model/monitoring/workload-api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read where a pipeline's time went, and its busiest tables",
    params: ['id'],
    query: historyQuerySchema,
    answer: workloadSchema,
  },
  ({ store, params, query }) => readWorkload(store, params.id, rangeOf(query)),
);
