import { readRoute } from '@/app/api/handler';
import { listReplication } from '@/lib/control/monitoring/read-replication';
import { sourceReplicationSchema } from '@/lib/model/monitoring/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "List every source's replicas, slots and subscriptions",
    answer: sourceReplicationSchema.array(),
  },
  ({ store }) => listReplication(store),
);
