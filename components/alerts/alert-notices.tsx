import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { Timestamp } from '@/components/status/time';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { unmuteAlerts } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import { actorLabel } from '@/lib/model/access/actor';
import type { AlertStatus } from '@/lib/model/alerts/api';
import type { AlertChannel } from '@/lib/model/alerts/channels';
import { formatCountOf } from '@/lib/model/format';

interface AlertNoticesProps {
  status: AlertStatus;
  channels: AlertChannel[];
  /** The button beside a channel that is failing. */
  actionFor: (channel: AlertChannel) => ReactNode;
}

function whatFollows({ waitingCount }: AlertChannel): string {
  if (waitingCount === 0) return 'Fix the receiver or edit the channel, then send a test.';
  return `${formatCountOf(waitingCount, 'message is', 'messages are')} waiting. Tailrace keeps trying for 24 hours.`;
}

/** Each reason for which an alert would not arrive now. */
export function AlertNotices({
  status: { isChecking, mute, heartbeat },
  channels,
  actionFor,
}: AlertNoticesProps): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const unmute = useAction(unmuteAlerts, {
    onSuccess: () => toast('Unmuted alerts'),
    onError: (error) => toastFailure('unmute alerts', error),
  });
  return (
    <>
      {!isChecking && (channels.length > 0 || heartbeat) && (
        <Notice tone="danger" title="Findings are not being checked">
          No alert or heartbeat goes out until a runner checks them. Start <Code>tailrace runner</Code>, or read its
          output if it is up.
        </Notice>
      )}
      {channels
        .filter(({ lastError }) => lastError !== null)
        .map((channel) => (
          <Notice
            key={channel.id}
            tone="danger"
            title="Alerts are not arriving"
            subject={channel.name}
            action={actionFor(channel)}
          >
            {channel.lastError} {whatFollows(channel)}
          </Notice>
        ))}
      {heartbeat?.lastError && (
        <Notice tone="warning" title="The heartbeat is not arriving">
          {heartbeat.lastError} It is tried again every minute.
        </Notice>
      )}
      {mute && (
        <Notice
          tone="warning"
          title={
            <>
              Alerts are muted until <Timestamp at={mute.until} />
            </>
          }
          action={
            <Button size="sm" loading={unmute.isPending} disabledReason={needsAdmin} onClick={() => unmute.mutate()}>
              Unmute alerts
            </Button>
          }
        >
          Muted by {actorLabel(mute.actor)}. When the mute ends, each channel hears what is still firing.
        </Notice>
      )}
    </>
  );
}
