import { ShieldCheck, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { removeSample } from '@/lib/client/sample';

export function RemoveSampleDialog({ leadsTo, onClose }: { leadsTo?: string; onClose: () => void }): ReactNode {
  return (
    <ActionDialog
      danger
      verb="Remove sample"
      done="Removing the sample"
      request={removeSample}
      leadsTo={leadsTo}
      onClose={onClose}
    >
      <EffectList>
        <Effect icon={<Trash2 />} lead="This cannot be undone.">
          The sample’s pipeline and its source are deleted, and so are its databases, with anything that you have made
          in them.
        </Effect>
        <Effect icon={<ShieldCheck />} lead="Your own pipelines stay.">
          While one of them reads from the sample or writes into it, nothing is removed.
        </Effect>
      </EffectList>
    </ActionDialog>
  );
}
