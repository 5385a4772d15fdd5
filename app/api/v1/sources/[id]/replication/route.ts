import { route } from '@/app/api/handler';
import { readReplication } from '@/lib/control/read-replication';
import { replicationQuerySchema } from '@/lib/model/api/queries';

export const GET = route(
  {
    role: 'viewer',
    summary: "Read a source's replicas, slots and subscriptions",
    params: ['id'],
    query: replicationQuerySchema,
  },
  ({ store, params, query }) => readReplication(store, params.id, query),
);
