'use client';

import { ChevronDown, RotateCcw } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { hasLostSlot } from '@/components/pipelines/detail/commands';
import { TABLES_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { Button, IconButton } from '@/components/ui/button';
import { Menu, MenuItem } from '@/components/ui/menu';
import { useRoleReason } from '@/lib/client/actor';
import type { PipelineSummary, RestartScope, TablePage } from '@/lib/model/pipelines/api';
import { RestartTablesDialog } from './restart-tables-dialog';
import { TableActions } from './table-actions';
import { countTables } from './table-counts';
import { TablesSection } from './tables-section';

export function PipelineTables({
  pipeline,
  page,
}: {
  pipeline: PipelineSummary;
  page: TablePage | undefined;
}): ReactNode {
  const { id, state, tableCounts } = pipeline;
  // The dialog lives here, so that it outlasts a row that a refresh moves out of the list.
  const [scope, setScope] = useState<RestartScope | null>(null);
  const [, setView] = useQueryStates(TABLES_VIEW);

  const needsOperator = useRoleReason('operator');
  const blocked =
    needsOperator ?? (hasLostSlot(pipeline) ? 'Recreate the lost slot first. That restarts every table.' : null);

  const restartButtons = (
    <div className="flex">
      <Button
        icon={<RotateCcw />}
        className="rounded-r-none focus-visible:z-10"
        disabledReason={blocked ?? (countTables(tableCounts) === 0 ? 'The pipeline has no tables yet.' : null)}
        onClick={() => setScope({ scope: 'all' })}
      >
        Restart all tables
      </Button>
      <Menu
        trigger={
          <IconButton
            label="More restart options"
            tooltip=""
            variant="default"
            className="-ml-px rounded-l-none"
            icon={<ChevronDown />}
          />
        }
      >
        <MenuItem
          icon={<RotateCcw />}
          disabledReason={blocked ?? (tableCounts.error === 0 ? 'No table has failed.' : null)}
          onSelect={() => setScope({ scope: 'failed' })}
        >
          Restart failed tables only
        </MenuItem>
      </Menu>
    </div>
  );
  return (
    <>
      <TablesSection
        page={page}
        counts={tableCounts}
        pipelineState={state}
        actions={restartButtons}
        actionsFor={(table) => (
          <TableActions
            pipelineId={id}
            table={table}
            restartBlockedReason={blocked}
            onRestart={(name) => setScope({ scope: 'tables', tables: [name] })}
          />
        )}
      />
      {scope && (
        <RestartTablesDialog
          pipelineId={id}
          scope={scope}
          // Restarted tables leave their state, and a filter on it would hide them.
          onRestarted={() => void setView({ state: null, page: 1 })}
          onClose={() => setScope(null)}
        />
      )}
    </>
  );
}
