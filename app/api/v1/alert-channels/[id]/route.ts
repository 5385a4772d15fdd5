import { route } from '@/app/api/handler';
import { deleteChannel, updateChannel } from '@/lib/control/alerts/manage-channels';
import { savedChannelSchema, updateChannelSchema } from '@/lib/model/alerts/channels';

export const PATCH = route(
  {
    role: 'admin',
    summary: 'Edit an alert channel',
    audit: 'channel.update',
    params: ['id'],
    body: updateChannelSchema,
    answer: savedChannelSchema,
  },
  ({ store, params, body }) => updateChannel(store, params.id, body),
);

export const DELETE = route(
  { role: 'admin', summary: 'Delete an alert channel', audit: 'channel.delete', params: ['id'], status: 204 },
  ({ store, params }) => deleteChannel(store, params.id),
);
