import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { PIPELINES_PATH } from '@/components/shell/paths';
import { Button, IconButton } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { useRoleReason } from '@/lib/client/actor';
import { dismissReplica } from '@/lib/client/monitoring';
import type { Replica } from '@/lib/model/monitoring/api';

interface DismissReplicaProps {
  sourceId: string;
  replica: Replica;
  place: 'list' | 'page';
}

/** The button and its dialog. A connected replica has neither. */
export function DismissReplica({ sourceId, replica, place }: DismissReplicaProps): ReactNode {
  const [open, setOpen] = useState(false);

  const trigger = {
    icon: <X />,
    disabledReason: useRoleReason('operator'),
    onClick: () => setOpen(true),
  };
  return (
    <>
      {replica.connected === false &&
        (place === 'page' ? (
          <Button {...trigger}>Dismiss replica</Button>
        ) : (
          <IconButton size="sm" label={`Dismiss replica ${replica.name}`} tooltip="Dismiss replica" {...trigger} />
        ))}
      {open && (
        <ActionDialog
          verb="Dismiss replica"
          done="Dismissed replica"
          subject={replica.name}
          request={() => dismissReplica(sourceId, replica.id)}
          leadsTo={place === 'page' ? PIPELINES_PATH : undefined}
          onClose={() => setOpen(false)}
        >
          <p className="text-muted">
            Tailrace forgets it and its history, and lists it again if it connects. Nothing changes on the source.
          </p>
          {replica.slotName && (
            <p className="text-muted">
              If its slot <Code>{replica.slotName}</Code> still exists, it goes on retaining WAL until you drop it under
              Manual replication.
            </p>
          )}
        </ActionDialog>
      )}
    </>
  );
}
