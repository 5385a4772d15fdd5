import { Ellipsis, Hash, KeyRound, Mail, Pencil, Send, Siren, Trash2, Webhook } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { ActionDialog } from '@/components/actions/action-dialog';
import { toastFailure } from '@/components/actions/toast-failure';
import { RelativeTime } from '@/components/status/time';
import { Badge } from '@/components/ui/badge';
import { Button, IconButton } from '@/components/ui/button';
import { IconTile } from '@/components/ui/icon-tile';
import { Menu, MenuItem, MenuSeparator } from '@/components/ui/menu';
import { useRoleReason } from '@/lib/client/actor';
import { deleteChannel, testChannel } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import { CHANNEL_KINDS } from '@/lib/model/alerts/channel-kinds';
import { SEVERITIES, type AlertChannel } from '@/lib/model/alerts/channels';
import { formatCountOf } from '@/lib/model/format';
import { listNames } from '@/lib/model/tables/table-list';
import { ReplaceSigningSecretDialog, signingVerb } from './signing-secret-dialogs';

const ICONS = { slack: <Hash />, email: <Mail />, pagerduty: <Siren />, webhook: <Webhook /> };

interface ChannelProps {
  channel: AlertChannel;
  isMuted: boolean;
}

function describeRouting({ severities, pipelineIds, pipelineNames }: AlertChannel): string {
  if (pipelineIds?.length === 0) return 'Gets no alerts until you choose a pipeline';
  const which = severities.length === SEVERITIES.length ? 'all' : severities.join(' and ');
  return `Gets ${which} alerts${pipelineIds ? ` of ${listNames(pipelineNames, pipelineNames.length)}` : ''}`;
}

function Health({ channel: { lastError, lastDeliveredAt, pipelineIds }, isMuted }: ChannelProps): ReactNode {
  if (lastError) return <Badge tone="danger">Failing</Badge>;
  if (pipelineIds?.length === 0) return <Badge tone="warning">No pipelines</Badge>;
  if (isMuted) return <Badge tone="neutral">Muted</Badge>;
  return lastDeliveredAt ? <Badge tone="ok">Working</Badge> : <Badge tone="neutral">Not tested</Badge>;
}

function LastNews({ channel: { lastError, lastDeliveredAt, nextAttemptAt }, isMuted }: ChannelProps): ReactNode {
  if (lastError && nextAttemptAt && !isMuted) {
    return (
      <>
        next attempt <RelativeTime future at={nextAttemptAt} />
      </>
    );
  }
  if (!lastDeliveredAt) return 'nothing delivered yet';
  return (
    <>
      last delivered <RelativeTime at={lastDeliveredAt} />
    </>
  );
}

function DeleteDialog({ channel, onClose }: { channel: AlertChannel; onClose: () => void }): ReactNode {
  const { id, name, type, waitingCount } = channel;
  return (
    <ActionDialog
      danger
      size="sm"
      verb="Delete channel"
      done="Deleted channel"
      subject={name}
      request={() => deleteChannel(id)}
      onClose={onClose}
    >
      <p className="text-muted">
        Tailrace forgets its settings and its deliveries, and sends it nothing more.
        {waitingCount > 0 && ` That drops ${formatCountOf(waitingCount, 'waiting message')}.`}
        {type === 'pagerduty' && ' Incidents that it has opened at PagerDuty stay open until you resolve them there.'}
      </p>
    </ActionDialog>
  );
}

function ChannelItem({ onEdit, ...props }: ChannelProps & { onEdit: () => void }): ReactNode {
  const { id, name, type, isSigned } = props.channel;
  const needsAdmin = useRoleReason('admin');
  const [dialog, setDialog] = useState<'sign' | 'delete' | null>(null);
  const test = useAction(() => testChannel(id), {
    onSuccess: () => toast(`Sent a test to ${name}`),
    onError: (error) => toastFailure(`send a test to ${name}`, error),
  });
  return (
    <li aria-label={name} className="flex flex-wrap items-center gap-x-3 gap-y-2 px-4 py-3">
      <IconTile>{ICONS[type]}</IconTile>
      <div className="min-w-0 flex-1 basis-52">
        <p className="truncate font-medium" title={name}>
          {name}
        </p>
        <p className="text-muted text-xs leading-5 wrap-anywhere">{describeRouting(props.channel)}</p>
        <p className="text-faint text-xs leading-5">
          {CHANNEL_KINDS[type].label}
          {type === 'webhook' && (isSigned ? ', signed' : ', not signed')} · <LastNews {...props} />
        </p>
      </div>
      <div className="flex items-center gap-2 max-sm:w-full max-sm:pl-12">
        <Health {...props} />
        <Button
          size="sm"
          className="ml-auto sm:ml-2"
          icon={<Send />}
          loading={test.isPending}
          disabledReason={needsAdmin}
          onClick={() => test.mutate()}
        >
          Send test
        </Button>
        <Menu trigger={<IconButton label={`Actions for ${name}`} tooltip="" size="sm" icon={<Ellipsis />} />}>
          <MenuItem icon={<Pencil />} disabledReason={needsAdmin} onSelect={onEdit}>
            Edit channel
          </MenuItem>
          {type === 'webhook' && (
            <MenuItem icon={<KeyRound />} disabledReason={needsAdmin} onSelect={() => setDialog('sign')}>
              {signingVerb(props.channel)}
            </MenuItem>
          )}
          <MenuSeparator />
          <MenuItem danger icon={<Trash2 />} disabledReason={needsAdmin} onSelect={() => setDialog('delete')}>
            Delete channel
          </MenuItem>
        </Menu>
      </div>
      {dialog === 'sign' && <ReplaceSigningSecretDialog channel={props.channel} onClose={() => setDialog(null)} />}
      {dialog === 'delete' && <DeleteDialog channel={props.channel} onClose={() => setDialog(null)} />}
    </li>
  );
}

interface ChannelListProps {
  channels: AlertChannel[];
  isMuted: boolean;
  onEdit: (channel: AlertChannel) => void;
}

export function ChannelList({ channels, isMuted, onEdit }: ChannelListProps): ReactNode {
  return (
    <ul className="divide-y">
      {channels.map((channel) => (
        <ChannelItem key={channel.id} channel={channel} isMuted={isMuted} onEdit={() => onEdit(channel)} />
      ))}
    </ul>
  );
}
