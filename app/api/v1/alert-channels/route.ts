import { readRoute, route } from '@/app/api/handler';
import { createChannel, listChannels } from '@/lib/control/alerts/manage-channels';
import { alertChannelSchema, createChannelSchema, savedChannelSchema } from '@/lib/model/alerts/channels';

export const GET = readRoute(
  { role: 'viewer', summary: 'List alert channels', answer: alertChannelSchema.array() },
  ({ store, caller }) => listChannels(store, caller),
);

export const POST = route(
  {
    role: 'admin',
    summary: 'Add an alert channel',
    audit: 'channel.create',
    body: createChannelSchema,
    status: 201,
    answer: savedChannelSchema,
  },
  ({ store, body }) => createChannel(store, body),
);
