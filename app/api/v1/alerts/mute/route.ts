import { route } from '@/app/api/handler';
import { muteAlerts, unmuteAlerts } from '@/lib/control/alerts/alert-settings';
import { muteSchema } from '@/lib/model/alerts/api';

export const PUT = route(
  { role: 'admin', summary: 'Mute alerts', body: muteSchema, status: 204 },
  ({ store, actor, body }) => muteAlerts(store, actor, body.minutes),
);

export const DELETE = route({ role: 'admin', summary: 'Unmute alerts', status: 204 }, ({ store }) =>
  unmuteAlerts(store),
);
