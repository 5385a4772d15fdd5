'use client';

import { CirclePlay, Pause, Play, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Effect } from '@/components/actions/effects';
import { Code } from '@/components/ui/code';
import { restartTables } from '@/lib/client/tables';
import { useAction } from '@/lib/client/use-action';
import { formatCountOf } from '@/lib/model/format';
import type { RestartScope } from '@/lib/model/pipelines/api';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { RecopyDialog } from './recopy-dialog';

const WORDING = {
  tables: { verb: 'Restart replication', description: 'Copies this table again from the source.' },
  several: { verb: 'Restart replication', description: 'Copies these tables again from the source.' },
  all: { verb: 'Restart all tables', description: 'Copies every table again, apart from any that is paused.' },
  failed: {
    verb: 'Restart failed tables',
    description: 'Copies again every table that is in Error when you confirm.',
  },
};

function restartedMessage(tables: TableName[]): string {
  const [first] = tables;
  if (!first) return 'No table needed restarting';
  return `Restarting ${tables.length === 1 ? tableLabel(first) : formatCountOf(tables.length, 'table')}`;
}

interface RestartTablesDialogProps {
  pipelineId: string;
  scope: RestartScope;
  onRestarted?: () => void;
  onClose: () => void;
}

export function RestartTablesDialog({ pipelineId, scope, onRestarted, onClose }: RestartTablesDialogProps): ReactNode {
  const action = useAction(() => restartTables(pipelineId, scope), {
    onSuccess: ({ tables }) => {
      toast(restartedMessage(tables));
      onRestarted?.();
      onClose();
    },
  });
  return (
    <RecopyDialog
      pipelineId={pipelineId}
      scope={scope}
      {...WORDING[scope.scope === 'tables' && scope.tables.length > 1 ? 'several' : scope.scope]}
      action={action}
      needsTables
      onClose={onClose}
    >
      {(estimate) => (
        <>
          {estimate?.startsPipeline ? (
            <Effect icon={<Play />} lead="The pipeline starts.">
              It is stopped now, and keeps running afterwards.
            </Effect>
          ) : (
            <Effect icon={<Pause />} lead="The pipeline restarts.">
              {scope.scope === 'all'
                ? 'Each table that is copied is Live again as soon as it has caught up.'
                : 'The other tables pause briefly, then carry on from where they were.'}
            </Effect>
          )}
          {estimate && estimate.resumedTables.length > 0 && (
            <Effect icon={<CirclePlay />} lead="Paused tables are resumed:">
              <Code>{estimate.resumedTables.map(tableLabel).join(', ')}</Code>
            </Effect>
          )}
          {estimate && estimate.interruptedCopies.length > 0 && (
            <Effect icon={<RotateCcw />} lead="Unfinished copies start over:">
              <Code>{estimate.interruptedCopies.map(tableLabel).join(', ')}</Code>
            </Effect>
          )}
        </>
      )}
    </RecopyDialog>
  );
}
