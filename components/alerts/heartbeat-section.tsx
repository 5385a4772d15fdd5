'use client';

import { HeartPulse } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { Section } from '@/components/shell/page-layout';
import { RelativeTime } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Field } from '@/components/ui/field';
import { SecretInput } from '@/components/ui/secret-input';
import { useRoleReason } from '@/lib/client/actor';
import { removeHeartbeat, setHeartbeat } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import type { AlertStatus } from '@/lib/model/api/alerts';
import { fieldError } from './field-error';

interface HeartbeatProps {
  heartbeat: AlertStatus['heartbeat'];
}

function SetDialog({ label, onClose }: { label: string; onClose: () => void }): ReactNode {
  const [url, setUrl] = useState('');
  const save = useAction(setHeartbeat, {
    onSuccess() {
      toast('Set the heartbeat URL');
      onClose();
    },
  });
  const urlError = fieldError(save.error, 'url');
  return (
    <ConfirmDialog
      open
      onOpenChange={onClose}
      title={label}
      description="Take it from a monitor that raises an alarm when the calls stop."
      confirmLabel={label}
      onConfirm={() => save.mutate(url)}
      pending={save.isPending}
      error={urlError ? null : save.error}
    >
      <Field label="Heartbeat URL" error={urlError} description="It is stored encrypted, and never shown again.">
        <SecretInput placeholder="https://…" value={url} onChange={(event) => setUrl(event.target.value)} />
      </Field>
    </ConfirmDialog>
  );
}

function RemoveDialog({ onClose }: { onClose: () => void }): ReactNode {
  const remove = useAction(removeHeartbeat, {
    onSuccess() {
      toast('Removed the heartbeat URL');
      onClose();
    },
  });
  return (
    <ConfirmDialog
      open
      danger
      size="sm"
      onOpenChange={onClose}
      title="Remove the heartbeat URL?"
      confirmLabel="Remove URL"
      onConfirm={() => remove.mutate()}
      pending={remove.isPending}
      error={remove.error}
    >
      <p className="text-muted">The calls stop, so its monitor will report Tailrace as down unless you pause it.</p>
    </ConfirmDialog>
  );
}

function LastCall({ heartbeat }: HeartbeatProps): ReactNode {
  if (!heartbeat) return 'Nothing would notice if Tailrace went down.';
  if (!heartbeat.lastSentAt) return 'No call has arrived yet.';
  return (
    <>
      Last call arrived <RelativeTime at={heartbeat.lastSentAt} />
    </>
  );
}

export function HeartbeatSection({ heartbeat }: HeartbeatProps): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const [dialog, setDialog] = useState<'set' | 'remove' | null>(null);
  const label = heartbeat ? 'Replace URL' : 'Set URL';
  return (
    <Section
      title="Heartbeat"
      description="Tailrace calls this URL every minute, for as long as it is checking findings."
    >
      <Card className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-3">
        <span aria-hidden className="bg-sunken text-faint grid size-8 place-items-center rounded-md border">
          <HeartPulse className="size-4" />
        </span>
        <div className="min-w-0 flex-1 basis-52">
          <p className="font-medium">{heartbeat ? 'A URL is set' : 'No URL is set'}</p>
          <p className="text-faint text-xs leading-5">
            <LastCall heartbeat={heartbeat} />
          </p>
        </div>
        <div className="flex items-center gap-2 max-sm:pl-11">
          {heartbeat?.lastError && <Badge tone="danger">Failing</Badge>}
          <Button size="sm" disabledReason={needsAdmin} onClick={() => setDialog('set')}>
            {label}
          </Button>
          {heartbeat && (
            <Button size="sm" disabledReason={needsAdmin} onClick={() => setDialog('remove')}>
              Remove URL
            </Button>
          )}
        </div>
      </Card>
      {dialog === 'set' && <SetDialog label={label} onClose={() => setDialog(null)} />}
      {dialog === 'remove' && <RemoveDialog onClose={() => setDialog(null)} />}
    </Section>
  );
}
