import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Code, CodeBlock } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { attentionQuery } from '@/lib/client/pipelines';
import { deleteSource } from '@/lib/client/sources';
import { formatAddress } from '@/lib/model/format';
import type { Source } from '@/lib/model/sources/api';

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
        Tailrace stops watching <Code>{formatAddress(source)}</Code> and forgets its password. The database and its
        publications stay as they are.
      </p>
      {leftovers.length > 0 && (
        <Notice tone="warning" title="Leftover slots can fill that database’s disk">
          <p>
            Tailrace is still trying to drop the slots of{' '}
            {leftovers.map(({ pipelineName }) => `“${pipelineName}”`).join(', ')}, and cannot without the password. Keep
            the source until they are gone, connect the database again later, or run this there.
          </p>
          <CodeBlock
            code={leftovers.map(({ dropSql }) => dropSql).join('\n')}
            copyLabel="Copy SQL"
            className="bg-surface max-h-40 overflow-y-auto"
          />
        </Notice>
      )}
    </ActionDialog>
  );
}
