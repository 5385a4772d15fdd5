'use client';

import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { deleteSource } from '@/lib/client/actions';
import { attentionQuery } from '@/lib/client/queries';
import type { Source } from '@/lib/model/api/source';
import { formatAddress } from '@/lib/model/format';

export function DeleteSourceDialog({ source, onClose }: { source: Source; onClose: () => void }): ReactNode {
  const attention = useQuery(attentionQuery());
  const leftovers = attention.data?.leftovers.filter(({ sourceId }) => sourceId === source.id) ?? [];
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
        Tailrace stops watching <Code>{formatAddress(source)}</Code>. The database and its publications stay as they
        are. {attention.data && leftovers.length === 0 && 'The stored password is forgotten.'}
      </p>
      {leftovers.length > 0 && (
        <Notice tone="warning" title="The password stays in use until the leftover slots are dropped">
          Slots of {leftovers.map(({ pipelineName }) => `“${pipelineName}”`).join(', ')} are still on that database,
          where they can fill the disk. Tailrace goes on connecting to drop them, and then forgets the password. To have
          it forgotten at once, drop them yourself and choose Stop clean-up on the Replication page.
        </Notice>
      )}
    </ActionDialog>
  );
}
