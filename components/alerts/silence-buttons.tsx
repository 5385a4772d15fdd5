import { BellOff } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { Button, type ButtonProps } from '@/components/ui/button';
import { useRoleReason } from '@/lib/client/actor';
import { endSilence } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import { actorLabel } from '@/lib/model/access/actor';
import type { OpenAlert } from '@/lib/model/alerts/api';
import { silenceOf, type Silence } from '@/lib/model/alerts/silences';
import { SilenceDialog } from './silence-dialog';
import { useAlertStatus } from './use-alert-status';

/** Offers to silence an alert, or says that it is silenced. Without an alert, it asks what to silence. */
export function SilenceButton({ alert, size = 'sm' }: { alert?: OpenAlert; size?: ButtonProps['size'] }): ReactNode {
  const needsOperator = useRoleReason('operator');
  const [isOpen, setIsOpen] = useState(false);
  const silences = useAlertStatus()?.silences ?? [];
  const silence = alert && silenceOf(silences, alert);
  const label = alert ? 'Silence alert' : 'Silence alerts';
  return (
    <>
      <Button
        size={size}
        className="min-w-28"
        icon={<BellOff />}
        disabledReason={silence ? `Silenced by ${actorLabel(silence.by)}: ${silence.reason}` : needsOperator}
        onClick={() => setIsOpen(true)}
      >
        {silence ? 'Silenced' : label}
      </Button>
      {isOpen && <SilenceDialog alert={alert} onClose={() => setIsOpen(false)} />}
    </>
  );
}

/** For a notice that is made from a source's error rather than from its finding. */
export function SilenceUnreachableButton({ sourceId }: { sourceId: string }): ReactNode {
  const alert = useAlertStatus()?.open.find((one) => one.code === 'source_unreachable' && one.sourceId === sourceId);
  return alert && <SilenceButton alert={alert} />;
}

export function EndSilenceButton({ silence: { id, isActive } }: { silence: Silence }): ReactNode {
  const needsOperator = useRoleReason('operator');
  const end = useAction(() => endSilence(id), {
    onSuccess: () => toast(isActive ? 'Ended the silence' : 'Cancelled the silence'),
    onError: (error) => toastFailure(isActive ? 'end the silence' : 'cancel the silence', error),
  });
  return (
    <Button size="sm" loading={end.isPending} disabledReason={needsOperator} onClick={() => end.mutate()}>
      {isActive ? 'End silence' : 'Cancel silence'}
    </Button>
  );
}
