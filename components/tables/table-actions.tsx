'use client';

import { Pause, Play, RotateCcw, ScrollText, Wrench } from 'lucide-react';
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
import { tableLabel } from '@/lib/model/tables/table-name';
import type { TableRequest } from './table-request-dialog';

const VERBS = {
  pause: { verb: 'Pause', doing: 'Pausing', icon: <Pause />, request: pauseTables },
  resume: { verb: 'Resume', doing: 'Resuming', icon: <Play />, request: resumeTables },
};

interface TableActionsProps {
  pipelineId: string;
  table: PipelineTable;
  /** Why no table can be restarted or repaired. */
  blockedReason: string | null;
  onRequest: (request: TableRequest) => void;
}

/** A table that is being read already gains nothing by a repair. */
function whyNotRepair({ state, copy }: PipelineTable): string | null {
  if (state === 'restarting') return 'This table is restarting.';
  if (state !== 'copying') return null;
  return `This table is being ${copy?.method === 'repair' ? 'repaired' : 'copied'}.`;
}

export function TableActions({ pipelineId, table, blockedReason, onRequest }: TableActionsProps): ReactNode {
  const needsOperator = useRoleReason('operator');
  const name = { schema: table.schema, name: table.name };
  const scope = { scope: 'tables' as const, tables: [name] };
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
        label={`Repair ${label}`}
        tooltip="Repair table"
        size="sm"
        className="text-faint"
        icon={<Wrench />}
        disabledReason={blockedReason ?? whyNotRepair(table)}
        onClick={() => onRequest({ method: 'repair', scope })}
      />
      <IconButton
        label={`Restart replication for ${label}`}
        tooltip="Restart replication"
        size="sm"
        className="text-faint"
        icon={<RotateCcw />}
        disabledReason={table.state === 'restarting' ? 'This table is already restarting.' : blockedReason}
        onClick={() => onRequest({ method: 'copy', scope })}
      />
    </>
  );
}
