import { VolumeX } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { Button } from '@/components/ui/button';
import { Menu, MenuItem } from '@/components/ui/menu';
import { useRoleReason } from '@/lib/client/actor';
import { muteAlerts } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';

/** How long a mute or a silence can be set for here, in minutes. */
export const SPANS = { '30 minutes': 30, '2 hours': 120, '8 hours': 480, '1 day': 1440, '7 days': 10_080 };

export function MuteMenu(): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const mute = useAction(muteAlerts, {
    onSuccess: () => toast('Muted alerts'),
    onError: (error) => toastFailure('mute alerts', error),
  });
  const trigger = (
    <Button icon={<VolumeX />} loading={mute.isPending} disabledReason={needsAdmin}>
      Mute alerts
    </Button>
  );
  if (needsAdmin) return trigger;
  return (
    <Menu trigger={trigger}>
      {Object.entries(SPANS).map(([span, minutes]) => (
        <MenuItem key={span} onSelect={() => mute.mutate({ minutes })}>
          For {span}
        </MenuItem>
      ))}
    </Menu>
  );
}
