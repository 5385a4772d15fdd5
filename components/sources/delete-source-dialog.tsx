'use client';

import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Code } from '@/components/ui/code';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { deleteSource } from '@/lib/client/actions';
import { useAction } from '@/lib/client/use-action';
import type { Source } from '@/lib/model/api/source';
import { formatAddress } from '@/lib/model/format';

export function DeleteSourceDialog({ source, onClose }: { source: Source; onClose: () => void }): ReactNode {
  const action = useAction(() => deleteSource(source.id), {
    onSuccess() {
      toast(`Deleted ${source.name}`);
      onClose();
    },
  });
  return (
    <ConfirmDialog
      open
      danger
      size="sm"
      onOpenChange={onClose}
      title={`Delete ${source.name}?`}
      confirmLabel="Delete source"
      onConfirm={() => action.mutate()}
      pending={action.isPending}
      error={action.error}
    >
      <p className="text-muted">
        Tailrace forgets its connection to <Code>{formatAddress(source)}</Code> and the stored password. The database
        and its publications stay as they are.
      </p>
    </ConfirmDialog>
  );
}
