import { route } from '@/app/api/handler';
import { listDeliveries } from '@/lib/control/alerts/read-alerts';

export const GET = route({ role: 'viewer', summary: 'List recent deliveries' }, ({ store }) => listDeliveries(store));
