import { route } from '@/app/api/handler';
import { listReplication } from '@/lib/control/list-replication';

export const GET = route(
  { role: 'viewer', summary: "List every source's replicas, slots and subscriptions" },
  ({ store }) => listReplication(store),
);
