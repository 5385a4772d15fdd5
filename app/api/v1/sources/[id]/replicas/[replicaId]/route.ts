import { route } from '@/app/api/handler';
import { dismissReplica } from '@/lib/control/monitoring/remove-consumers';

export const DELETE = route(
  {
    role: 'operator',
    summary: 'Dismiss a disconnected replica',
    audit: 'replica.dismiss',
    params: ['id', 'replicaId'],
    status: 204,
  },
  ({ store, params }) => dismissReplica(store, params.id, params.replicaId),
);
