import { readRoute, route } from '@/app/api/handler';
import { createChannel, listChannels } from '@/lib/control/alerts/manage-channels';
import { alertChannelSchema, createChannelSchema } from '@/lib/model/alerts/api';

export const GET = readRoute(
  { role: 'viewer', summary: 'List alert channels', answer: alertChannelSchema.array() },
  ({ store }) => listChannels(store),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Add an alert channel',
    audit: 'channel.create',
    body: createChannelSchema,
    status: 201,
    answer: alertChannelSchema,
  },
  ({ store, body }) => createChannel(store, body),
);
