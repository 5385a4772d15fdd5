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
import { sendAlert, type Attempt } from './send-alert';

/** Longer than any kind of channel may take over an attempt. */
const CLAIM_MS = 30_000;
/** After these, a message that its receiver rejects must not hold up those behind it. It is offered again later. */
const ATTEMPTS_WHEN_REJECTED = 3;

async function recordAttempt(
  store: Store,
  channel: ChannelRow,
  delivery: DeliveryRow,
  { error, retryAfterMs = 0, isRejected = false, isPartial = false }: Attempt,
): Promise<void> {
  const { id, attempts, createdAt } = delivery;
  const retryInMs = Math.max(retryDelayMs(attempts), retryAfterMs);
  await store.transaction(async (tx) => {
    const { nowMs } = await lockAlerts(tx);
    const hasArrived = error === null || isPartial;
    const isSetAside = isRejected && attempts >= ATTEMPTS_WHEN_REJECTED;
    const isExpired = nowMs + retryInMs - createdAt.getTime() > GIVE_UP_AFTER_MS;
    const state = hasArrived ? 'delivered' : isSetAside || isExpired ? 'failed' : 'pending';
    await releaseDelivery(tx, id, { state, error, retryInMs });
    await recordChannelAttempt(tx, channel, error);
    const attempt = { channelName: channel.name, hasArrived, isFirst: attempts === 1, nowMs };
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
