import { readRoute } from '@/app/api/handler';
import { readReplication } from '@/lib/control/monitoring/read-replication';
import { replicationQuerySchema } from '@/lib/model/api/queries';
import { sourceReplicationSchema } from '@/lib/model/monitoring/api';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a source's replicas, slots and subscriptions",
    params: ['id'],
    query: replicationQuerySchema,
    answer: sourceReplicationSchema,
  },
  ({ store, params, query }) => readReplication(store, params.id, query),
);
