import { decryptSecret } from '@/lib/host/secrets';
import {
  alertChannelSchema,
  MOST_CHANNELS,
  type AlertChannel,
  type ChannelType,
  type CreateChannelRequest,
  type UpdateChannelRequest,
} from '@/lib/model/alerts/api';
import { secret } from '@/lib/model/audit/field-changes';
import {
  changeChannel,
  findChannel,
  insertChannel,
  recordChannelAttempt,
  removeChannel,
  selectChannels,
} from '@/lib/store/alerts/channels';
import { forgetWhatIsFiring, insertDeliveries, retryDeliveriesNow } from '@/lib/store/alerts/deliveries';
import { lockAlerts } from '@/lib/store/alerts/settings';
import type { Store } from '@/lib/store/store';
import { currentActor, recordChange, recordEdit } from '../audit/record-change';
import { conflict, ControlError, found, malformed } from '../control-error';
import { toAnswer } from '../to-answer';
import { sealUrl } from './seal-url';
import { composeAlert, testSubject } from './compose-alert';
import { sendAlert } from './deliver-alerts';

function refuseWrongType(type: ChannelType, url: string): void {
  if (type !== 'slack' && url.toLowerCase().startsWith('https://hooks.slack.com/services/'))
    throw malformed('type', 'type: This is a Slack URL, and Slack accepts only its own format. Choose Slack.');
}

function channelFields(
  store: Store,
  { name, type, secret: sealed }: { name: string; type: ChannelType; secret: string },
): object {
  return { name, type, url: secret(decryptSecret(sealed, store.secretKey)) };
}

export async function listChannels(store: Store): Promise<AlertChannel[]> {
  return (await selectChannels(store.db)).map((channel) => toAnswer(alertChannelSchema, channel));
}

export async function createChannel(store: Store, { name, type, url }: CreateChannelRequest): Promise<AlertChannel> {
  refuseWrongType(type, url);
  const secret = await sealUrl(store, url);
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    if ((await selectChannels(tx)).length >= MOST_CHANNELS)
      throw conflict('too_many', `There can be ${MOST_CHANNELS} channels at most.`, 'Delete one first.');
    const channel = found(await findChannel(tx, await insertChannel(tx, { name, type, secret })), 'channel');
    await recordChange(tx, { subject: channel, summary: 'Added the channel.', after: channelFields(store, channel) });
    return toAnswer(alertChannelSchema, channel);
  });
}

/** A new URL or type is untested and has heard nothing, so it gets what is waiting, what was refused and what is firing. */
export async function updateChannel(store: Store, id: string, change: UpdateChannelRequest): Promise<AlertChannel> {
  const secret = change.url === undefined ? undefined : await sealUrl(store, change.url);
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    const known = found(await findChannel(tx, id), 'channel');
    const knownUrl = decryptSecret(known.secret, store.secretKey);
    const { name = known.name, type = known.type } = change;
    const url = secret === undefined ? knownUrl : decryptSecret(secret, store.secretKey);
    refuseWrongType(type, url);
    const isNewReceiver = url !== knownUrl || type !== known.type;
    await changeChannel(tx, id, {
      name,
      type,
      ...(isNewReceiver && { secret, lastError: null, lastDeliveredAt: null }),
    });
    // A new name alone is no reason to call sooner than the receiver has asked.
    if (isNewReceiver || secret !== undefined) await retryDeliveriesNow(tx, id);
    if (isNewReceiver) await forgetWhatIsFiring(tx, id);
    const channel = found(await findChannel(tx, id), 'channel');
    const [before, after] = [channelFields(store, known), channelFields(store, channel)];
    await recordEdit(tx, { subject: channel, summary: 'Edited the channel.', before, after });
    return toAnswer(alertChannelSchema, channel);
  });
}

export async function deleteChannel(store: Store, id: string): Promise<void> {
  await store.transaction(async (tx) => {
    await lockAlerts(tx);
    const channel = found(await findChannel(tx, id), 'channel');
    await removeChannel(tx, id);
    await recordChange(tx, {
      subject: channel,
      summary: 'Deleted the channel.',
      before: channelFields(store, channel),
    });
  });
}

/** Goes at once, past the queue and any mute, and is not retried. */
export async function testChannel(store: Store, channelId: string): Promise<void> {
  const channel = found(await findChannel(store.db, channelId), 'channel');
  const alert = composeAlert({ subject: testSubject(currentActor()), change: 'test' }, Date.now());
  const { error } = await sendAlert(store, channel, alert);
  await store.transaction(async (tx) => {
    await lockAlerts(tx);
    found(await findChannel(tx, channelId), 'channel');
    await insertDeliveries(tx, [{ channelId, alert, state: error ? 'failed' : 'delivered', attempts: 1, error }]);
    await recordChannelAttempt(tx, channel, error);
    if (error) return;
    await retryDeliveriesNow(tx, channelId);
    await recordChange(tx, { subject: channel, summary: 'Sent a test alert.' });
  });
  if (error) throw new ControlError(422, { code: 'delivery_failed', message: error });
}
