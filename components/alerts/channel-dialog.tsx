import { useEffect, useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { ChoiceGroup, Field } from '@/components/ui/field';
import { Input } from '@/components/ui/input';
import { Segmented } from '@/components/ui/radio-group';
import { createChannel, updateChannel } from '@/lib/client/alerts';
import { fieldError } from '@/lib/client/api-error';
import { useAction } from '@/lib/client/use-action';
import { CHANNEL_KINDS, CHANNEL_TYPES, fieldNames } from '@/lib/model/alerts/channel-kinds';
import { SEVERITIES, type AlertChannel } from '@/lib/model/alerts/channels';
import { ChannelFieldInputs, typedFields, type FieldTexts } from './channel-fields';
import { ChannelRouting } from './channel-routing';
import { NewSigningSecretDialog } from './signing-secret-dialogs';

const TYPE_OPTIONS = CHANNEL_TYPES.map((value) => ({ value, label: CHANNEL_KINDS[value].label }));

type Choices = Pick<AlertChannel, 'name' | 'type' | 'severities' | 'pipelineIds'>;
const NEW_CHANNEL: Choices = { name: '', type: 'slack', severities: [...SEVERITIES], pipelineIds: null };

/** Without a channel, it adds one. */
export function ChannelDialog({ channel, onClose }: { channel?: AlertChannel; onClose: () => void }): ReactNode {
  const [edits, setEdits] = useState<Partial<Choices>>({});
  const [texts, setTexts] = useState<FieldTexts>({});
  const { name, type, severities, pipelineIds } = { ...(channel ?? NEW_CHANNEL), ...edits };
  const save = useAction(
    () => {
      const request = { name, type, ...edits, ...typedFields(type, texts) };
      return channel ? updateChannel(channel.id, request) : createChannel(request);
    },
    {
      onSuccess(saved) {
        if (saved.signingSecret) return;
        toast(`${channel ? 'Saved' : 'Added'} ${saved.name}`);
        onClose();
      },
    },
  );
  // The form can be taller than the screen, and a field's error would then go unseen.
  useEffect(() => document.querySelector<HTMLElement>('[role=dialog] [aria-invalid=true]')?.focus(), [save.error]);
  if (save.data?.signingSecret)
    return <NewSigningSecretDialog name={save.data.name} secret={save.data.signingSecret} onClose={onClose} />;

  const edit = (change: Partial<Choices>, typed?: FieldTexts): void => {
    setEdits({ ...edits, ...change });
    setTexts({ ...texts, ...typed });
    if (save.isError) save.reset();
  };
  const isFieldError = ['name', ...fieldNames(type)].includes(save.error?.field ?? '');
  const failure = save.error && {
    message: fieldError(save.error, save.error.field ?? '') ?? save.error.message,
    hint: save.error.hint,
  };
  const unchosen = severities.length === 0 ? 'severity' : edits.pipelineIds?.length === 0 && 'pipeline';
  return (
    <ConfirmDialog
      hasEdits={Object.keys({ ...edits, ...texts }).some((field) => field !== 'type')}
      verb={channel ? 'Save channel' : 'Add channel'}
      title={channel ? 'Edit channel' : 'Add channel'}
      description={channel ? undefined : 'It hears of the alerts that you choose, including those firing now.'}
      onConfirm={() => save.mutate()}
      onClose={onClose}
      pending={save.isPending}
      disabledReason={unchosen ? `Choose at least one ${unchosen}.` : null}
      error={isFieldError ? null : failure}
    >
      <Field label="Name" error={fieldError(save.error, 'name')}>
        <Input
          placeholder="On call"
          autoComplete="off"
          value={name}
          onChange={(event) => edit({ name: event.target.value })}
        />
      </Field>
      <ChoiceGroup title="Type" description={CHANNEL_KINDS[type].description}>
        <Segmented
          label="Type"
          className="w-full *:flex-1"
          options={TYPE_OPTIONS}
          value={type}
          onValueChange={(value) => edit({ type: value })}
        />
      </ChoiceGroup>
      <ChannelFieldInputs
        type={type}
        channel={channel}
        texts={texts}
        error={save.error}
        onChange={(typed) => edit({}, typed)}
      />
      <ChannelRouting severities={severities} pipelineIds={pipelineIds} onChange={edit} />
    </ConfirmDialog>
  );
}
