import type { ReactNode } from 'react';
import { Field } from '@/components/ui/field';
import { Input, SecretInput, VERBATIM } from '@/components/ui/input';
import { Select } from '@/components/ui/select';
import { fieldError, type ApiError } from '@/lib/client/api-error';
import {
  CHANNEL_KINDS,
  fieldNames,
  type ChannelFields,
  type ChannelType,
  type FieldName,
} from '@/lib/model/alerts/channel-kinds';
import type { AlertChannel } from '@/lib/model/alerts/channels';

/** What has been typed. A field that has not been touched is absent. */
export type FieldTexts = Partial<Record<FieldName, string>>;

function isSecret(type: ChannelType, name: FieldName): boolean {
  return name === CHANNEL_KINDS[type].secret || name === 'signingSecret';
}

/** For a request, in which a field that is left out keeps its stored value or gets its default. */
export function typedFields(type: ChannelType, texts: FieldTexts): Partial<ChannelFields> {
  const entries = fieldNames(type).flatMap((name): [FieldName, unknown][] => {
    const text = texts[name];
    if (text === undefined) return [];
    if (text.trim() === '') return isSecret(type, name) ? [] : [[name, name === 'port' ? null : '']];
    // What is no number goes as text, so that the server says what is wrong with it.
    return [[name, name === 'port' && Number.isFinite(Number(text)) ? Number(text) : text]];
  });
  return Object.fromEntries(entries);
}

interface ChannelFieldInputsProps {
  type: ChannelType;
  /** As it is stored, which may be with another type. */
  channel: AlertChannel | undefined;
  texts: FieldTexts;
  error: ApiError | null;
  onChange: (typed: FieldTexts) => void;
}

export function ChannelFieldInputs({ type, channel, texts, error, onChange }: ChannelFieldInputsProps): ReactNode {
  const { fields, defaults, secret, keptFor } = CHANNEL_KINDS[type];
  const stored: Partial<ChannelFields> = { ...defaults, ...channel };
  const storedText = (name: FieldName): string => [stored[name] ?? ''].flat().join(', ');
  const isMoved = keptFor.some((name) => (texts[name] ?? storedText(name)) !== storedText(name));
  const keepsSecret = channel && CHANNEL_KINDS[channel.type].secret === secret && channel.user !== '' && !isMoved;
  // A webhook's signing secret is replaced from its menu, where the new one can be copied first.
  const names = fieldNames(type).filter((name) => name !== 'signingSecret' || channel?.type !== type);
  return (
    <div className="grid gap-x-3 gap-y-4 sm:grid-cols-2">
      {names.map((name) => {
        const { label, help, placeholder, options, isShort } = fields[name] ?? { label: name };
        const value = texts[name] ?? storedText(name);
        const isKept = name === secret && keepsSecret;
        const secretHelp = isKept
          ? 'Leave it blank to keep the stored one.'
          : 'Stored encrypted, and never shown again.';
        const Control = isSecret(type, name) ? SecretInput : Input;
        return (
          <Field
            key={name}
            label={label}
            optional={name === 'signingSecret' || (name in defaults && !defaults[name])}
            description={name === secret ? secretHelp : help}
            error={fieldError(error, name)}
            className={isShort ? undefined : 'col-span-full'}
          >
            {options ? (
              <Select options={options} value={value} onValueChange={(chosen) => onChange({ [name]: chosen })} />
            ) : (
              <Control
                {...(Control === Input && VERBATIM)}
                placeholder={isKept ? 'Unchanged' : placeholder}
                value={value}
                onChange={(event) => onChange({ [name]: event.target.value })}
              />
            )}
          </Field>
        );
      })}
    </div>
  );
}
