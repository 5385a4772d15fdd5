import { CALL_TIMEOUT_MS, callUrl, type CallResult } from '@/lib/host/outbound/call-url';
import { decryptSecret } from '@/lib/host/secrets';
import type { Alert } from '@/lib/model/alerts/api';
import { slackMessage } from '@/lib/model/alerts/slack';
import { retryDelayMs } from '@/lib/model/pipelines/retry';
import { findChannel, recordChannelAttempt, type ChannelRow } from '@/lib/store/alerts/channels';
import {
  claimDelivery,
  forgetTelling,
  GIVE_UP_AFTER_MS,
  releaseDelivery,
  type DeliveryRow,
} from '@/lib/store/alerts/deliveries';
import { lockAlerts } from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { recordDelivery } from '../incidents/record-incidents';

const CLAIM_MS = 3 * CALL_TIMEOUT_MS;
/** The receiver objects to this very message, which must not hold up those behind it. It is offered again later. */
const REJECTION = { statuses: [400, 413, 422], attempts: 3 };

export function sendAlert(store: Store, { type, secret }: ChannelRow, alert: Alert): Promise<CallResult> {
  return callUrl(decryptSecret(secret, store.secretKey), {
    body: JSON.stringify(type === 'slack' ? slackMessage(alert) : alert),
  });
}

async function recordAttempt(
  store: Store,
  channel: ChannelRow,
  delivery: DeliveryRow,
  { status, error, retryAfterMs = 0 }: CallResult,
): Promise<void> {
  const { id, attempts, createdAt } = delivery;
  const retryInMs = Math.max(retryDelayMs(attempts), retryAfterMs);
  await store.transaction(async (tx) => {
    const { nowMs } = await lockAlerts(tx);
    const isRejected = REJECTION.statuses.includes(status ?? 0) && attempts >= REJECTION.attempts;
    const isExpired = nowMs + retryInMs - createdAt.getTime() > GIVE_UP_AFTER_MS;
    const state = error === null ? 'delivered' : isRejected || isExpired ? 'failed' : 'pending';
    await releaseDelivery(tx, id, { state, error, retryInMs });
    await recordChannelAttempt(tx, channel, error);
    const attempt = { channelName: channel.name, hasArrived: error === null, isFirst: attempts === 1, nowMs };
    await recordDelivery(tx, delivery.alert, attempt);
    if (state === 'failed' && isExpired) await forgetTelling(tx, delivery);
  });
}

/** Makes one attempt at the channel's next message. Returns whether one was due. */
export async function deliverNext(store: Store, channelId: string): Promise<boolean> {
  const delivery = await claimDelivery(store.db, channelId, CLAIM_MS);
  const channel = delivery && (await findChannel(store.db, channelId));
  if (!delivery || !channel) return false;
  await recordAttempt(store, channel, delivery, await sendAlert(store, channel, delivery.alert));
  return true;
}
