import { route } from '@/app/api/handler';
import { muteAlerts, unmuteAlerts } from '@/lib/control/alerts/alert-settings';
import { muteSchema } from '@/lib/model/alerts/api';

export const PUT = route(
  { role: 'admin', summary: 'Mute alerts', audit: 'alerts.mute', body: muteSchema, status: 204 },
  ({ store, body }) => muteAlerts(store, body.minutes),
);

export const DELETE = route(
  { role: 'admin', summary: 'Unmute alerts', audit: 'alerts.unmute', status: 204 },
  ({ store }) => unmuteAlerts(store),
);
