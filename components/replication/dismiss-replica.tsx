'use client';

import { X } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { PIPELINES_PATH } from '@/components/pipeline/paths';
import { Button, IconButton } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { dismissReplica } from '@/lib/client/actions';
import { useRoleReason } from '@/lib/client/actor';
import { useAction } from '@/lib/client/use-action';
import type { Replica } from '@/lib/model/api/replication';

interface DismissReplicaProps {
  sourceId: string;
  replica: Replica;
  place: 'list' | 'page';
}

/** The button and its dialog. A connected replica has neither. */
export function DismissReplica({ sourceId, replica, place }: DismissReplicaProps): ReactNode {
  const router = useRouter();
  const [open, setOpen] = useState(false);
  const action = useAction(() => dismissReplica(sourceId, replica.id), {
    leavesPage: place === 'page',
    onSuccess: () => {
      toast('Dismissed replica', { description: replica.name });
      setOpen(false);
      if (place === 'page') router.replace(PIPELINES_PATH);
    },
  });
  const trigger = {
    icon: <X />,
    disabledReason: useRoleReason('operator'),
    onClick: (): void => {
      action.reset();
      setOpen(true);
    },
  };
  return (
    <>
      {replica.connected === false &&
        (place === 'page' ? (
          <Button {...trigger}>Dismiss replica</Button>
        ) : (
          <IconButton size="sm" label={`Dismiss replica ${replica.name}`} tooltip="Dismiss replica" {...trigger} />
        ))}
      <ConfirmDialog
        open={open}
        onOpenChange={setOpen}
        title="Dismiss replica"
        confirmLabel="Dismiss replica"
        onConfirm={() => action.mutate()}
        pending={action.isPending}
        error={action.error}
      >
        <p className="text-muted">
          Tailrace forgets <Code>{replica.name}</Code> and its history, and lists it again if it connects. Nothing
          changes on the source.
        </p>
        {replica.slotName && (
          <p className="text-muted">
            If its slot <Code>{replica.slotName}</Code> still exists, it goes on retaining WAL until you drop it under
            Manual replication.
          </p>
        )}
      </ConfirmDialog>
    </>
  );
}
