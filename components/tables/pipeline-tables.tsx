'use client';

import { useQueryClient } from '@tanstack/react-query';
import { ChevronDown, RotateCcw, Wrench } from 'lucide-react';
import { useQueryStates } from 'nuqs';
import { useState, type ReactNode } from 'react';
import { TABLES_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { Button, IconButton } from '@/components/ui/button';
import { Menu, MenuItem } from '@/components/ui/menu';
import { pipelineTablesQuery } from '@/lib/client/tables';
import { MAX_TABLES } from '@/lib/model/api/requests';
import type { PipelineSummary, PipelineTable, TablePage } from '@/lib/model/pipelines/api';
import { whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import type { LoadMethod } from '@/lib/model/tables/load';
import { PauseDialog } from './pause-dialog';
import { SelectionArea } from './selection/selection-area';
import type { SelectedTable } from './selection/use-selection';
import { TableActions, useLoadBlock } from './table-actions';
import { countTables } from './table-counts';
import { useTableCures } from './table-cures';
import { TableRequestDialog, type TableRequest } from './table-request-dialog';
import { TablesSection } from './tables-section';

const VERBS = {
  repair: { verb: 'Repair', icon: <Wrench /> },
  copy: { verb: 'Restart', icon: <RotateCcw /> },
};

interface RequestButtonsProps {
  method: LoadMethod;
  counts: PipelineSummary['tableCounts'];
  blockedReason: string | null;
  onRequest: (request: TableRequest) => void;
}

/** A button for all tables, with a menu for the failed ones. */
function RequestButtons({ method, counts, blockedReason, onRequest }: RequestButtonsProps): ReactNode {
  const { verb, icon } = VERBS[method];
  return (
    <div className="flex max-sm:flex-1">
      <Button
        icon={icon}
        className="flex-1 rounded-r-none focus-visible:z-10 max-sm:[&_svg]:hidden"
        disabledReason={blockedReason ?? (countTables(counts) === 0 ? 'The pipeline has no tables yet.' : null)}
        onClick={() => onRequest({ method, scope: { scope: 'all' } })}
      >
        {verb} all tables
      </Button>
      <Menu
        trigger={
          <IconButton
            label={`More ${verb.toLowerCase()} options`}
            tooltip=""
            variant="default"
            className="-ml-px rounded-l-none"
            icon={<ChevronDown />}
          />
        }
      >
        <MenuItem
          icon={icon}
          disabledReason={blockedReason ?? (counts.error === 0 ? 'No table has failed.' : null)}
          onSelect={() => onRequest({ method, scope: { scope: 'failed' } })}
        >
          {verb} failed tables only
        </MenuItem>
      </Menu>
    </div>
  );
}

export function PipelineTables({
  pipeline,
  page,
}: {
  pipeline: PipelineSummary;
  page: TablePage | undefined;
}): ReactNode {
  const { id, state, tableCounts, repairingCount } = pipeline;
  // The dialogs live here, so that they outlast a row that a refresh moves out of the list.
  const [request, setRequest] = useState<TableRequest | null>(null);
  const [pausing, setPausing] = useState<PipelineTable | null>(null);
  const cures = useTableCures(pipeline);
  const [{ search, state: shownState }, setView] = useQueryStates(TABLES_VIEW);

  const blockedReason = useLoadBlock(pipeline);
  const offersRepair = !whyNotComparable(pipeline.destination);
  const requesting = { blockedReason, onRequest: setRequest };

  const client = useQueryClient();
  const selectable = ({ tables }: TablePage): SelectedTable[] =>
    tables.map((table) => ({ ...table, pipelineId: id, pipelineName: pipeline.name }));
  const allMatching = pipelineTablesQuery(id, { search, state: shownState, limit: MAX_TABLES });

  return (
    <>
      <SelectionArea
        shown={page ? selectable(page) : []}
        filter={JSON.stringify([search.trim(), shownState])}
        total={page?.total ?? 0}
        readMatching={() => client.query({ ...allMatching, gcTime: 0 }).then(selectable)}
        blockedReason={blockedReason}
        offersRepair={offersRepair}
      >
        <TablesSection
          page={page}
          counts={tableCounts}
          repairingCount={repairingCount}
          pipelineState={state}
          actions={
            <div className="flex flex-wrap gap-2 max-sm:w-full">
              {offersRepair && <RequestButtons method="repair" counts={tableCounts} {...requesting} />}
              <RequestButtons method="copy" counts={tableCounts} {...requesting} />
            </div>
          }
          cureFor={cures.buttonFor}
          actionsFor={(table) => (
            <TableActions
              place="row"
              pipelineId={id}
              {...{ offersRepair, table }}
              onPause={setPausing}
              {...requesting}
            />
          )}
        />
      </SelectionArea>
      {cures.dialog}
      {pausing && <PauseDialog pipelineId={id} tables={[pausing]} onClose={() => setPausing(null)} />}
      {request && (
        <TableRequestDialog
          pipelineId={id}
          request={request}
          // The tables leave their state, and a filter on it would hide them.
          onAccepted={() => void setView({ state: null, page: 1 })}
          onClose={() => setRequest(null)}
        />
      )}
    </>
  );
}
