import { readRoute } from '@/app/api/handler';
import { readAlertStatus } from '@/lib/control/alerts/read-alerts';
import { alertStatusSchema } from '@/lib/model/alerts/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'Read open alerts, the mute and the heartbeat', answer: alertStatusSchema },
  ({ store }) => readAlertStatus(store),
);
