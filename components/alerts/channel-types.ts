import type { ChannelType } from '@/lib/model/alerts/api';

export const CHANNEL_TYPE_LABELS: Record<ChannelType, { label: string; description: string; example: string }> = {
  slack: {
    label: 'Slack',
    description: 'A message in a channel, through an incoming webhook.',
    example: 'https://hooks.slack.com/services/…',
  },
  webhook: { label: 'Webhook', description: 'JSON, posted to a service of your own.', example: 'https://…' },
};
