import { readRoute } from '@/app/api/handler';
import { readFailoverReadiness } from '@/lib/control/failover/read-readiness';
import { failoverReadinessSchema } from '@/lib/model/failover/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: 'Read whether a pipeline would survive a failover',
    params: ['id'],
    answer: failoverReadinessSchema,
  },
  ({ store, params }) => readFailoverReadiness(store, params.id),
);
