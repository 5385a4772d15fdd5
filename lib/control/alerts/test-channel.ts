import { findChannel, recordChannelAttempt } from '@/lib/store/alerts/channels';
import { insertDeliveries, retryDeliveriesNow } from '@/lib/store/alerts/deliveries';
import { lockAlerts } from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { ControlError, found } from '../control-error';
import { composeAlert, testSubject } from './compose-alert';
import { sendAlert } from './deliver-alerts';

/** Goes at once, past the queue and any mute, and is not retried. */
export async function testChannel(store: Store, actor: string, channelId: string): Promise<void> {
  const channel = found(await findChannel(store.db, channelId), 'channel');
  const alert = composeAlert({ subject: testSubject(actor), change: 'test' }, Date.now());
  const { error } = await sendAlert(store, channel, alert);
  await store.transaction(async (tx) => {
    await lockAlerts(tx);
    found(await findChannel(tx, channelId), 'channel');
    await insertDeliveries(tx, [{ channelId, alert, state: error ? 'failed' : 'delivered', attempts: 1, error }]);
    await recordChannelAttempt(tx, channel, error);
    if (!error) await retryDeliveriesNow(tx, channelId);
  });
  if (error) throw new ControlError(422, { code: 'delivery_failed', message: error });
}
