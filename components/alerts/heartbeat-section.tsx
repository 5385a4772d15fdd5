import { HeartPulse } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Section } from '@/components/shell/page-layout';
import { RelativeTime } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Field } from '@/components/ui/field';
import { IconTile } from '@/components/ui/icon-tile';
import { SecretInput } from '@/components/ui/input';
import { useRoleReason } from '@/lib/client/actor';
import { removeHeartbeat, setHeartbeat } from '@/lib/client/alerts';
import { fieldError } from '@/lib/client/api-error';
import { useAction } from '@/lib/client/use-action';
import type { AlertStatus } from '@/lib/model/alerts/api';

interface HeartbeatProps {
  heartbeat: AlertStatus['heartbeat'];
}

function SetDialog({ verb, onClose }: { verb: string; onClose: () => void }): ReactNode {
  const [url, setUrl] = useState('');
  const save = useAction(setHeartbeat, {
    onSuccess() {
      toast('Set heartbeat URL');
      onClose();
    },
  });
  const urlError = fieldError(save.error, 'url');
  return (
    <ConfirmDialog
      verb={`${verb} heartbeat URL`}
      onClose={onClose}
      description="Take it from a monitor that raises an alarm when the calls stop."

      onConfirm={() => save.mutate({ url })}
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
  return (
    <ActionDialog
      danger
      size="sm"
      verb="Remove heartbeat URL"
      done="Removed heartbeat URL"
      request={removeHeartbeat}
      onClose={onClose}
    >
      <p className="text-muted">The calls stop, so its monitor will report Tailrace as down unless you pause it.</p>
    </ActionDialog>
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
  const verb = heartbeat ? 'Replace' : 'Set';
  return (
    <Section
      title="Heartbeat"
      description="Tailrace calls this URL every minute, for as long as it is checking findings."
    >
      <Card className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-3">
        <IconTile>
          <HeartPulse />
        </IconTile>
        <div className="min-w-0 flex-1 basis-52">
          <p className="font-medium">{heartbeat ? 'A URL is set' : 'No URL is set'}</p>
          <p className="text-faint text-xs leading-5">
            <LastCall heartbeat={heartbeat} />
          </p>
        </div>
        <div className="flex items-center gap-2 max-sm:pl-12">
          {heartbeat?.lastError && <Badge tone="danger">Failing</Badge>}
          <Button size="sm" disabledReason={needsAdmin} onClick={() => setDialog('set')}>
            {verb} URL
          </Button>
          {heartbeat && (
            <Button size="sm" disabledReason={needsAdmin} onClick={() => setDialog('remove')}>
              Remove URL
            </Button>
          )}
        </div>
      </Card>
      {dialog === 'set' && <SetDialog verb={verb} onClose={() => setDialog(null)} />}
      {dialog === 'remove' && <RemoveDialog onClose={() => setDialog(null)} />}
    </Section>
  );
}
