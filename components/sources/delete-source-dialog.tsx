'use client';

import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Code } from '@/components/ui/code';
import { deleteSource } from '@/lib/client/actions';
import type { Source } from '@/lib/model/api/source';
import { formatAddress } from '@/lib/model/format';

export function DeleteSourceDialog({ source, onClose }: { source: Source; onClose: () => void }): ReactNode {
  return (
    <ActionDialog
      danger
      size="sm"
      verb="Delete source"
      done="Deleted source"
      subject={source.name}
      request={() => deleteSource(source.id)}
      onClose={onClose}
    >
      <p className="text-muted">
        Tailrace forgets its connection to <Code>{formatAddress(source)}</Code> and the stored password. The database
        and its publications stay as they are.
      </p>
    </ActionDialog>
  );
}
