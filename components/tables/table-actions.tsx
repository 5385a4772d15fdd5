'use client';

import { Pause, Play, RotateCcw, ScrollText, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { toastFailure } from '@/components/actions/toast-failure';
import { hasLostSlot } from '@/components/pipelines/detail/commands';
import { logsPath } from '@/components/shell/paths';
import { Button, ButtonLink, IconButton, type ButtonProps } from '@/components/ui/button';
import { Tooltip } from '@/components/ui/tooltip';
import { useRoleReason } from '@/lib/client/actor';
import { resumeTables } from '@/lib/client/tables';
import { useAction } from '@/lib/client/use-action';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { TableRequest } from './table-request-dialog';

interface TableActionsProps {
  place: 'row' | 'page';
  pipelineId: string;
  /** Whether its destination can be compared with the source. */
  offersRepair: boolean;
  table: PipelineTable;
  /** Why no table can be restarted or repaired. */
  blockedReason: string | null;
  onRequest: (request: TableRequest) => void;
  onPause: (table: PipelineTable) => void;
}

/** A table that is being read already gains nothing by a repair. */
function whyNotRepair({ state, copy }: PipelineTable): string | null {
  if (state === 'restarting') return 'This table is restarting.';
  if (state !== 'copying') return null;
  return `This table is being ${copy?.method === 'repair' ? 'repaired' : 'copied'}.`;
}

/** Why none of the pipeline's tables can be restarted or repaired. */
export function useLoadBlock(pipeline: PipelineSummary): string | null {
  const needsOperator = useRoleReason('operator');
  return (
    needsOperator ??
    (hasLostSlot(pipeline) ? 'Recreate the lost slot first. That repairs or copies every table.' : null)
  );
}

export function TableActions(props: TableActionsProps): ReactNode {
  const { place, pipelineId, offersRepair, table, blockedReason, onRequest, onPause } = props;
  const needsOperator = useRoleReason('operator');
  const name = { schema: table.schema, name: table.name };
  const scope = { scope: 'tables' as const, tables: [name] };
  const label = tableLabel(table);
  const resume = useAction(() => resumeTables(pipelineId, { tables: [name] }), {
    onSuccess: () => toast(`Resuming ${label}`),
    onError: (error) => toastFailure(`resume ${label}`, error),
  });
  const verb = table.isPaused ? 'Resume' : 'Pause';
  const busy = table.state === 'restarting' || table.state === 'not_available';
  const button = (text: string, nameInRow: string, look: ButtonProps): ReactNode =>
    place === 'page' ? (
      <Button {...look}>{text}</Button>
    ) : (
      <IconButton label={nameInRow} tooltip={text} size="sm" className="text-faint" {...look} />
    );
  return (
    <>
      {table.error && place === 'row' && (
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
      {button(`${verb} table`, `${verb} ${label}`, {
        icon: table.isPaused ? <Play /> : <Pause />,
        loading: resume.isPending,
        disabledReason: needsOperator ?? (busy ? 'Wait until the table reports its state again.' : null),
        onClick: () => (table.isPaused ? resume.mutate() : onPause(table)),
      })}
      {offersRepair &&
        button('Repair table', `Repair ${label}`, {
          icon: <Wrench />,
          disabledReason: blockedReason ?? whyNotRepair(table),
          onClick: () => onRequest({ method: 'repair', scope }),
        })}
      {button('Restart replication', `Restart replication for ${label}`, {
        icon: <RotateCcw />,
        disabledReason: table.state === 'restarting' ? 'This table is already restarting.' : blockedReason,
        onClick: () => onRequest({ method: 'copy', scope }),
      })}
    </>
  );
}
