'use client';

import { Pause, Play, RotateCcw, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { logsPath } from '@/components/shell/paths';
import { ButtonLink, IconButton } from '@/components/ui/button';
import { Tooltip } from '@/components/ui/tooltip';
import { useRoleReason } from '@/lib/client/actor';
import { pauseTables, resumeTables } from '@/lib/client/tables';
import { useAction } from '@/lib/client/use-action';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';

const VERBS = {
  pause: { verb: 'Pause', doing: 'Pausing', icon: <Pause />, request: pauseTables },
  resume: { verb: 'Resume', doing: 'Resuming', icon: <Play />, request: resumeTables },
};

interface TableActionsProps {
  pipelineId: string;
  table: PipelineTable;
  restartBlockedReason: string | null;
  onRestart: (table: TableName) => void;
}

export function TableActions({ pipelineId, table, restartBlockedReason, onRestart }: TableActionsProps): ReactNode {
  const needsOperator = useRoleReason('operator');
  const name = { schema: table.schema, name: table.name };
  const label = tableLabel(table);
  const toggle = useAction((wish: keyof typeof VERBS) => VERBS[wish].request(pipelineId, { tables: [name] }), {
    onSuccess: (_answer, wish) => toast(`${VERBS[wish].doing} ${label}`),
    onError: (error, wish) => toastFailure(`${wish} ${label}`, error),
  });
  const wish = table.isPaused ? 'resume' : 'pause';
  const busy = table.state === 'restarting' || table.state === 'not_available';
  return (
    <>
      {table.error && (
        <Tooltip content="View logs">
          <ButtonLink
            href={logsPath(pipelineId, table)}
            aria-label={`Logs of ${label}`}
            variant="ghost"
            size="sm"
            className="text-faint w-7 px-0"
            icon={<ScrollText />}
          />
        </Tooltip>
      )}
      <IconButton
        label={`${VERBS[wish].verb} ${label}`}
        tooltip={`${VERBS[wish].verb} table`}
        size="sm"
        className="text-faint"
        icon={VERBS[wish].icon}
        loading={toggle.isPending}
        disabledReason={needsOperator ?? (busy ? 'Wait until the table reports its state again.' : null)}
        onClick={() => toggle.mutate(wish)}
      />
      <IconButton
        label={`Restart replication for ${label}`}
        tooltip="Restart replication"
        size="sm"
        className="text-faint"
        icon={<RotateCcw />}
        disabledReason={table.state === 'restarting' ? 'This table is already restarting.' : restartBlockedReason}
        onClick={() => onRestart(name)}
      />
    </>
  );
}
