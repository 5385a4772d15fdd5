import { route } from '@/app/api/handler';
import { readReplication } from '@/lib/control/read-replication';
import { replicationQuerySchema } from '@/lib/model/api/queries';
import { sourceReplicationSchema } from '@/lib/model/api/replication';

export const GET = route(
  {
    role: 'viewer',
    summary: "Read a source's replicas, slots and subscriptions",
    params: ['id'],
    query: replicationQuerySchema,
    answer: sourceReplicationSchema,
  },
  ({ store, params, query }) => readReplication(store, params.id, query),
);
