import { isDeepStrictEqual } from 'node:util';
import type { Role } from '@/lib/model/access/roles';
import { CHANNEL_KINDS, resolveFields, type ChannelFields, type ChannelType } from '@/lib/model/alerts/channel-kinds';
import {
  alertChannelSchema,
  MOST_CHANNELS,
  SEVERITIES,
  type AlertChannel,
  type CreateChannelRequest,
  type SavedChannel,
  type UpdateChannelRequest,
} from '@/lib/model/alerts/channels';
import { generateSigningSecret } from '@/lib/model/api/outbound';
import { secret } from '@/lib/model/audit/field-changes';
import {
  changeChannel,
  findChannel,
  insertChannel,
  recordChannelAttempt,
  removeChannel,
  selectChannels,
  type ChannelRecord,
} from '@/lib/store/alerts/channels';
import { forgetWhatIsFiring, insertDeliveries, retryDeliveriesNow } from '@/lib/store/alerts/deliveries';
import { lockAlerts } from '@/lib/store/alerts/settings';
import { selectPipelines } from '@/lib/store/pipelines/pipelines';
import type { Queries, Store } from '@/lib/store/store';
import { currentActor, recordChange, recordEdit } from '../audit/record-change';
import { conflict, ControlError, found, malformed, nameTaken } from '../control-error';
import { toAnswer } from '../to-answer';
import { openFields, sealFields } from './channel-fields';
import { composeAlert, testSubject } from './compose-alert';
import { refuseGuardedHost } from './seal-url';
import { sendAlert } from './send-alert';

type Choices = Pick<AlertChannel, 'name' | 'type' | 'severities' | 'pipelineIds'>;
/** All that a request can set, secrets included. */
export type Channel = Choices & Partial<ChannelFields>;

function toChannelAnswer(channel: ChannelRecord): AlertChannel {
  return toAnswer(alertChannelSchema, { ...channel, ...channel.settings, isSigned: channel.signingSecret !== null });
}

export function openChannel(store: Store, channel: ChannelRecord): Channel {
  const { name, type, severities, pipelineIds } = channel;
  return { name, type, severities, pipelineIds, ...openFields(store, channel) };
}

function forAudit(store: Store, channel: ChannelRecord): object {
  const { pipelineIds, ...fields } = openChannel(store, channel);
  const hidden = [CHANNEL_KINDS[channel.type].secret, 'signingSecret', 'user'] as const;
  return {
    ...fields,
    ...Object.fromEntries(hidden.map((name) => [name, secret(fields[name])])),
    pipelines: pipelineIds ? channel.pipelineNames : 'all',
  };
}

/** The lists come out in a fixed order, so that the same choice always compares as equal. */
export function withChange(known: Channel, change: UpdateChannelRequest): Channel {
  const { name = known.name, type = known.type, severities, pipelineIds = known.pipelineIds, ...given } = change;
  const resolved = resolveFields(type, given, known);
  if ('problem' in resolved)
    throw malformed(resolved.problem.field, `${resolved.problem.field}: ${resolved.problem.message}`);
  return {
    name,
    type,
    severities: SEVERITIES.filter((severity) => (severities ?? known.severities).includes(severity)),
    pipelineIds: pipelineIds && [...new Set(pipelineIds)].sort(),
    ...resolved.fields,
  };
}

function changedFields(before: Channel, after: Channel): (keyof Channel)[] {
  return (Object.keys(after) as (keyof Channel)[]).filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/** Called outside the transaction, which must not wait for a name server. */
export async function refuseGuardedAddress(type: ChannelType, request: UpdateChannelRequest): Promise<void> {
  const field = CHANNEL_KINDS[type].address;
  const address = request[field];
  if (address !== undefined) await refuseGuardedHost(field, field === 'host' ? address : new URL(address).hostname);
}

/** Only a name that is being taken is checked, because channels of an earlier release may share theirs. */
async function refuseTakenName(tx: Queries, name: string, knownName = ''): Promise<void> {
  const isSame = (other: string): boolean => other.toLowerCase() === name.toLowerCase();
  if (!isSame(knownName) && (await selectChannels(tx)).some((channel) => isSame(channel.name)))
    throw nameTaken('channel', name);
}

async function refuseUnknownPipelines(tx: Queries, pipelineIds: string[] | null | undefined): Promise<void> {
  if (!pipelineIds) return;
  const existing = new Set((await selectPipelines(tx)).map(({ id }) => id));
  const unknown = pipelineIds.find((id) => !existing.has(id));
  if (unknown !== undefined) throw malformed('pipelineIds', `pipelineIds: No pipeline has the ID "${unknown}".`);
}

/** A channel that becomes a webhook is signed from the start. One of an earlier release has no secret until it is given one. */
function newSigningSecret(channel: Channel, knownType?: ChannelType): Pick<SavedChannel, 'signingSecret'> {
  const needsOne = channel.type === 'webhook' && knownType !== 'webhook' && !channel.signingSecret;
  return needsOne ? { signingSecret: generateSigningSecret() } : {};
}

/** Only an admin gets the SMTP user, because some providers use their API token as that. */
export async function listChannels(store: Store, reader?: { role: Role }): Promise<AlertChannel[]> {
  const channels = (await selectChannels(store.db)).map(toChannelAnswer);
  return reader?.role === 'admin' ? channels : channels.map(({ user, ...channel }) => channel);
}

export async function createChannel(store: Store, request: CreateChannelRequest): Promise<SavedChannel> {
  const { name, type } = request;
  const channel = withChange({ name, type, severities: [...SEVERITIES], pipelineIds: null }, request);
  const { severities, pipelineIds } = channel;
  await refuseGuardedAddress(type, request);
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    if ((await selectChannels(tx)).length >= MOST_CHANNELS)
      throw conflict('too_many', `There can be ${MOST_CHANNELS} channels at most.`, 'Delete one first.');
    await refuseTakenName(tx, name);
    await refuseUnknownPipelines(tx, pipelineIds);
    const made = newSigningSecret(channel);
    const sealed = sealFields(store, type, { ...channel, ...made });
    const id = await insertChannel(tx, { name, severities, pipelineIds, ...sealed });
    const saved = found(await findChannel(tx, id), 'channel');
    await recordChange(tx, { subject: saved, summary: 'Added the channel.', after: forAudit(store, saved) });
    return { ...toChannelAnswer(saved), ...made };
  });
}

const SAME_RECEIVER: (keyof Channel)[] = ['name', 'severities', 'pipelineIds', 'signingSecret'];

/** A new receiver is untested and has heard nothing, so it gets what is waiting, what was refused and what is firing. */
export async function updateChannel(store: Store, id: string, change: UpdateChannelRequest): Promise<SavedChannel> {
  await refuseGuardedAddress(change.type ?? found(await findChannel(store.db, id), 'channel').type, change);
  return store.transaction(async (tx) => {
    await lockAlerts(tx);
    const stored = found(await findChannel(tx, id), 'channel');
    const known = openChannel(store, stored);
    const channel = withChange(known, change);
    const { name, type, severities, pipelineIds } = channel;
    await refuseTakenName(tx, name, known.name);
    await refuseUnknownPipelines(tx, change.pipelineIds);
    const made = newSigningSecret(channel, known.type);
    const sealed = sealFields(store, type, { ...channel, ...made });
    const isNewReceiver = changedFields(known, channel).some((field) => !SAME_RECEIVER.includes(field));
    await changeChannel(tx, id, {
      name,
      severities,
      pipelineIds,
      signingSecret: sealed.signingSecret,
      ...(isNewReceiver && { ...sealed, lastError: null, lastDeliveredAt: null }),
    });
    // A new name or routing is no reason to call sooner than the receiver has asked.
    if (isNewReceiver || (change[CHANNEL_KINDS[type].secret] ?? change.signingSecret) !== undefined)
      await retryDeliveriesNow(tx, id);
    if (isNewReceiver) await forgetWhatIsFiring(tx, id);
    const saved = found(await findChannel(tx, id), 'channel');
    const [before, after] = [forAudit(store, stored), forAudit(store, saved)];
    await recordEdit(tx, { subject: saved, summary: 'Edited the channel.', before, after });
    return { ...toChannelAnswer(saved), ...made };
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
      before: forAudit(store, channel),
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
