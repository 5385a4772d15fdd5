import { readRoute } from '@/app/api/handler';
import { listDeliveries } from '@/lib/control/alerts/read-alerts';
import { deliverySchema } from '@/lib/model/alerts/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List recent deliveries', answer: deliverySchema.array() },
  ({ store }) => listDeliveries(store),
);
