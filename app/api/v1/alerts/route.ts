import { route } from '@/app/api/handler';
import { readAlertStatus } from '@/lib/control/alerts/read-alerts';

export const GET = route({ role: 'viewer', summary: 'Read open alerts, the mute and the heartbeat' }, ({ store }) =>
  readAlertStatus(store),
);
