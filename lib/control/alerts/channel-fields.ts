// Between a channel's fields, as its kind declares them, and the columns that hold them.
import { decryptSecret, encryptSecret } from '@/lib/host/secrets';
import { CHANNEL_KINDS, type ChannelFields, type ChannelType } from '@/lib/model/alerts/channel-kinds';
import { channelSettingsSchema } from '@/lib/model/alerts/channels';
import type { ChannelRow } from '@/lib/store/alerts/channels';
import type { Store } from '@/lib/store/store';

type Columns = Pick<ChannelRow, 'type' | 'settings' | 'secret' | 'signingSecret'>;

export function sealFields({ secretKey }: Store, type: ChannelType, fields: Partial<ChannelFields>): Columns {
  return {
    type,
    settings: channelSettingsSchema.strip().parse(fields),
    secret: encryptSecret(fields[CHANNEL_KINDS[type].secret] ?? '', secretKey),
    signingSecret: fields.signingSecret ? encryptSecret(fields.signingSecret, secretKey) : null,
  };
}

export function openFields(
  { secretKey }: Store,
  { type, settings, secret, signingSecret }: Columns,
): Partial<ChannelFields> {
  return {
    ...settings,
    [CHANNEL_KINDS[type].secret]: decryptSecret(secret, secretKey),
    ...(signingSecret !== null && { signingSecret: decryptSecret(signingSecret, secretKey) }),
  };
}
