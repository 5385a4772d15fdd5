import { callUrl, type Post } from '@/lib/host/outbound/call-url';
import { signWebhook } from '@/lib/host/outbound/sign-webhook';
import type { Alert } from '@/lib/model/alerts/api';
import type { ChannelFields, ChannelType, FieldsOf } from '@/lib/model/alerts/channel-kinds';
import { slackMessage } from '@/lib/model/alerts/slack';
import type { ChannelRow } from '@/lib/store/alerts/channels';
import type { Store } from '@/lib/store/store';
import { openFields } from './channel-fields';
import { pagerDutyEvents } from './pagerduty-events';
import { sendEmail } from './send-email';

export interface Attempt {
  /** Null for a success. It holds no secret, and nothing that the receiver said. */
  error: string | null;
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
  /** The receiver objects to this very message, and may well take the next. */
  isRejected?: boolean;
  /** It reached some of its recipients, who would get it again at each retry. */
  isPartial?: boolean;
}

const REJECTING_STATUSES = [400, 413, 422];

async function post(url: string, request: Post): Promise<Attempt> {
  const { status, ...result } = await callUrl(url, request);
  return { ...result, isRejected: REJECTING_STATUSES.includes(status ?? 0) };
}

const SENDERS: { [Type in ChannelType]: (fields: FieldsOf<Type>, alert: Alert) => Promise<Attempt> } = {
  slack: ({ url }, alert) => post(url, { body: JSON.stringify(slackMessage(alert)) }),
  email: sendEmail,
  async pagerduty(fields, alert) {
    for (const { url, event } of pagerDutyEvents(fields, alert)) {
      const attempt = await post(url, { body: JSON.stringify(event) });
      if (attempt.isRejected) return { ...attempt, error: 'PagerDuty refused the event. Check the integration key.' };
      if (attempt.error) return attempt;
    }
    return { error: null };
  },
  webhook({ url, signingSecret }, alert) {
    const body = JSON.stringify(alert);
    return post(url, signingSecret ? signWebhook(signingSecret, alert.id, body) : { body });
  },
};

export function sendAlert(store: Store, channel: ChannelRow, alert: Alert): Promise<Attempt> {
  // A channel is stored only with every field of its type.
  return SENDERS[channel.type](openFields(store, channel) as ChannelFields, alert);
}
