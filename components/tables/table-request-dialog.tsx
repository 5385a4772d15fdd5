'use client';

import { CirclePlay, Play, RotateCw, Waves } from 'lucide-react';
import type { ReactNode } from 'react';
import { toast } from 'sonner';
import { Effect } from '@/components/actions/effects';
import { repairTables, restartTables } from '@/lib/client/tables';
import { useAction } from '@/lib/client/use-action';
import { formatCountOf } from '@/lib/model/format';
import type { RestartEstimate, RestartScope } from '@/lib/model/pipelines/api';
import type { PipelineState } from '@/lib/model/states';
import type { LoadMethod } from '@/lib/model/tables/load';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { LoadDialog } from './load-dialog';
import { TableLinks } from './table-link';

/** A restart asks for the method `copy`. */
export interface TableRequest {
  method: LoadMethod;
  scope: RestartScope;
}

const REQUESTS = {
  copy: {
    send: restartTables,
    doing: 'Restarting',
    tables: { verb: 'Restart replication', description: 'Copies this table again from the source.' },
    several: { verb: 'Restart replication', description: 'Copies these tables again from the source.' },
    all: { verb: 'Restart all tables', description: 'Copies every table again, apart from any that is paused.' },
    failed: {
      verb: 'Restart failed tables',
      description: 'Copies again every table that is in Error when you confirm.',
    },
  },
  repair: {
    send: repairTables,
    doing: 'Repairing',
    tables: { verb: 'Repair table', description: 'Compares this table with the source, and mends what differs.' },
    several: { verb: 'Repair tables', description: 'Compares these tables with the source, and mends what differs.' },
    all: {
      verb: 'Repair all tables',
      description: 'Compares every table that is not paused with the source, and mends what differs.',
    },
    failed: { verb: 'Repair failed tables', description: 'Repairs every table that is in Error when you confirm.' },
  },
};

function acceptedMessage(doing: string, tables: TableName[]): string {
  const [first] = tables;
  if (!first) return `No table needed ${doing.toLowerCase()}`;
  return `${doing} ${tables.length === 1 ? tableLabel(first) : formatCountOf(tables.length, 'table')}`;
}

function pipelineEffect({ startsPipeline }: RestartEstimate, state: PipelineState, scope: RestartScope): ReactNode {
  if (startsPipeline) {
    return (
      <Effect icon={<Play />} lead="The pipeline starts.">
        It is stopped now, and keeps running afterwards.
      </Effect>
    );
  }
  if (state === 'failed') {
    return (
      <Effect icon={<RotateCw />} lead="The pipeline restarts.">
        It is failing now, and tries again at once.
      </Effect>
    );
  }
  return (
    <Effect icon={<Waves />} lead="The pipeline keeps running.">
      {scope.scope === 'all'
        ? 'Each table is Live again as soon as it has caught up.'
        : 'The other tables go on streaming, and their copies go on.'}
    </Effect>
  );
}

interface TableRequestDialogProps {
  pipelineId: string;
  request: TableRequest;
  /** Goes above all else. */
  lead?: ReactNode;
  onAccepted?: () => void;
  onClose: () => void;
}

/** Confirms a restart or a repair of tables. */
export function TableRequestDialog(props: TableRequestDialogProps): ReactNode {
  const { pipelineId, request, lead, onAccepted, onClose } = props;
  const { method, scope } = request;
  const { send, doing, ...wordings } = REQUESTS[method];
  const action = useAction(() => send(pipelineId, scope), {
    onSuccess: ({ tables }) => {
      toast(acceptedMessage(doing, tables));
      onAccepted?.();
      onClose();
    },
  });
  return (
    <LoadDialog
      pipelineId={pipelineId}
      {...request}
      {...wordings[scope.scope === 'tables' && scope.tables.length > 1 ? 'several' : scope.scope]}
      lead={lead}
      action={action}
      onClose={onClose}
    >
      {(estimate, state) => (
        <>
          {pipelineEffect(estimate, state, scope)}
          {estimate.resumedTables.length > 0 && (
            <Effect icon={<CirclePlay />} lead="Paused tables are resumed:">
              <TableLinks tables={estimate.resumedTables} pipelineId={pipelineId} />.
            </Effect>
          )}
        </>
      )}
    </LoadDialog>
  );
}
