import { route } from '@/app/api/handler';
import { setHeartbeat } from '@/lib/control/alerts/alert-settings';
import { heartbeatSchema } from '@/lib/model/alerts/api';

export const PUT = route(
  {
    role: 'admin',
    summary: 'Set the heartbeat URL',
    audit: 'alerts.set_heartbeat',
    body: heartbeatSchema,
    status: 204,
  },
  ({ store, body }) => setHeartbeat(store, body.url),
);

export const DELETE = route(
  { role: 'admin', summary: 'Remove the heartbeat URL', audit: 'alerts.remove_heartbeat', status: 204 },
  ({ store }) => setHeartbeat(store, null),
);
