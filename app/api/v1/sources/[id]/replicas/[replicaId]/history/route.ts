import { readRoute } from '@/app/api/handler';
import { readReplicaHistory } from '@/lib/control/monitoring/read-history';
import { historyQuerySchema } from '@/lib/model/api/queries';
import { replicaHistorySchema } from '@/lib/model/monitoring/api';
import { rangeOf } from '@/lib/model/monitoring/time-range';

export const GET = readRoute(
  {
    role: 'viewer',
    summary: "Read a replica's history",
    params: ['id', 'replicaId'],
    query: historyQuerySchema,
    answer: replicaHistorySchema,
  },
  ({ store, params, query }) => readReplicaHistory(store, params.id, params.replicaId, rangeOf(query)),
);
