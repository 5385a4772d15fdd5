'use client';

import type { ReactNode } from 'react';
import { useForm, useWatch } from 'react-hook-form';
import { toast } from 'sonner';
import { Button } from '@/components/ui/button';
import { ChoiceGroup } from '@/components/ui/choice-group';
import { CancelButton, Dialog, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { ErrorNotice } from '@/components/ui/notice';
import { RadioGroup } from '@/components/ui/radio-group';
import { SecretInput } from '@/components/ui/secret-input';
import { createChannel, updateChannel } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import type { AlertChannel, CreateChannelRequest } from '@/lib/model/alerts/api';
import { CHANNEL_TYPE_LABELS } from './channel-types';
import { fieldError } from './field-error';

const TYPE_OPTIONS = (['slack', 'webhook'] as const).map((value) => ({ value, ...CHANNEL_TYPE_LABELS[value] }));

/** Without a channel, it adds one. */
export function ChannelDialog({ channel, onClose }: { channel?: AlertChannel; onClose: () => void }): ReactNode {
  const form = useForm<CreateChannelRequest>({
    defaultValues: { name: channel?.name ?? '', type: channel?.type ?? 'slack', url: '' },
  });
  const type = useWatch({ control: form.control, name: 'type' });
  const save = useAction(
    ({ url, ...rest }: CreateChannelRequest) =>
      channel ? updateChannel(channel.id, { ...rest, url: url.trim() || undefined }) : createChannel({ ...rest, url }),
    {
      onSuccess({ name }) {
        toast(`${channel ? 'Saved' : 'Added'} ${name}`);
        onClose();
      },
    },
  );
  const [nameError, urlError] = [fieldError(save.error, 'name'), fieldError(save.error, 'url')];
  return (
    <Dialog
      open
      onOpenChange={() => save.isPending || onClose()}
      title={channel ? 'Edit channel' : 'Add channel'}
      description={channel ? undefined : 'It hears of whatever is firing now, and of every change from then on.'}
    >
      <Form onSubmit={form.handleSubmit((values) => save.mutate(values))} onChange={() => save.isError && save.reset()}>
        <DialogBody>
          <Field label="Name" error={nameError}>
            <Input placeholder="On call" autoComplete="off" {...form.register('name')} />
          </Field>
          <ChoiceGroup title="Type">
            <RadioGroup
              label="Type"
              options={TYPE_OPTIONS}
              value={type}
              onValueChange={(value) => form.setValue('type', value)}
            />
          </ChoiceGroup>
          <Field
            label="URL"
            error={urlError}
            description={
              channel
                ? 'Leave it blank to keep the stored one. A new one hears of whatever is firing now.'
                : 'It is stored encrypted, and never shown again.'
            }
          >
            <SecretInput
              placeholder={channel ? 'Unchanged' : CHANNEL_TYPE_LABELS[type].example}
              {...form.register('url')}
            />
          </Field>
          {save.error && !nameError && !urlError && (
            <ErrorNotice
              error={{ message: fieldError(save.error, 'type') ?? save.error.message, hint: save.error.hint }}
            />
          )}
        </DialogBody>
        <DialogFooter>
          <CancelButton pending={save.isPending} onClick={onClose} />
          <Button type="submit" variant="primary" loading={save.isPending}>
            {channel ? 'Save channel' : 'Add channel'}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
