import { route } from '@/app/api/handler';
import { testChannel } from '@/lib/control/alerts/manage-channels';

export const POST = route(
  { role: 'admin', summary: 'Send a test alert', audit: 'channel.test', params: ['id'], status: 204 },
  ({ store, params }) => testChannel(store, params.id),
);
