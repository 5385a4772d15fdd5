import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { Dialog, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { updateChannel } from '@/lib/client/alerts';
import type { AlertChannel } from '@/lib/model/alerts/channels';
import { generateSigningSecret } from '@/lib/model/api/outbound';

function SigningSecret({ secret }: { secret: string }): ReactNode {
  return (
    <div role="group" aria-label="Signing secret" className="grid gap-1.5">
      <p className="font-medium">Signing secret</p>
      <CodeBlock code={secret} copyLabel="Copy signing secret" />
      <p className="text-faint text-xs leading-4.5">
        Copy it now, as it is never shown again. With it and a Standard Webhooks library, your receiver can check that a
        message comes from Tailrace.
      </p>
    </div>
  );
}

export function NewSigningSecretDialog(props: { name: string; secret: string; onClose: () => void }): ReactNode {
  const { name, secret, onClose } = props;
  return (
    <Dialog keepsOpen onClose={onClose} title="Saved channel" description={`Every message to ${name} is signed.`}>
      <DialogBody>
        <SigningSecret secret={secret} />
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}

export function signingVerb({ isSigned }: AlertChannel): string {
  return isSigned ? 'Replace signing secret' : 'Add signing secret';
}

/** The secret is made here, so that the receiver can be given it before any message is signed with it. */
export function ReplaceSigningSecretDialog(props: { channel: AlertChannel; onClose: () => void }): ReactNode {
  const [channel] = useState(props.channel);
  const [signingSecret] = useState(generateSigningSecret);
  return (
    <ActionDialog
      verb={signingVerb(channel)}
      done={channel.isSigned ? 'Replaced signing secret' : 'Added signing secret'}
      subject={channel.name}
      request={() => updateChannel(channel.id, { signingSecret })}
      onClose={props.onClose}
    >
      <p className="text-muted">Once you confirm, messages are signed with this secret and no other.</p>
      <SigningSecret secret={signingSecret} />
    </ActionDialog>
  );
}
