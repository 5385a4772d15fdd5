'use client';

import { useQuery } from '@tanstack/react-query';
import { Pause, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { hasLostSlot } from '@/components/pipelines/detail/commands';
import { Skeleton } from '@/components/ui/skeleton';
import { HaltEffects } from '@/components/wal-budget/halt-effects';
import { pipelineSummaryQuery } from '@/lib/client/pipelines';
import { pauseTables } from '@/lib/client/tables';
import { formatCountOf } from '@/lib/model/format';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { listTables } from '@/lib/model/tables/table-list';
import { bareName, type TableName } from '@/lib/model/tables/table-name';
import { TableLinks } from './table-link';

/** A list that spans pipelines knows its tables only by name. */
type ChosenTable = TableName | PipelineTable;

/** Whether it has a place in the WAL to keep. Undefined where that is not known. */
function hasPlace(table: ChosenTable): boolean | undefined {
  return 'needsCopy' in table ? table.copy !== null || (!table.needsCopy && table.state !== 'queued') : undefined;
}

const WORDS = {
  one: {
    lead: 'Its rows at the destination stop changing.',
    kept: ' The source keeps the WAL that it misses, so that it can catch up when you resume it.',
    noneKept: 'No WAL is kept for it.',
    awaiting: 'It awaits a copy or a repair already, and gets that once you resume it.',
  },
  several: {
    lead: 'Their rows at the destination stop changing.',
    kept: ' The source keeps the WAL that they miss, so that they can catch up when you resume them.',
    noneKept: 'No WAL is kept for them.',
    awaiting: 'They await a copy or a repair already, and get that once you resume them.',
  },
};

function PauseEffects({ pipeline, tables }: { pipeline: PipelineSummary; tables: ChosenTable[] }): ReactNode {
  const words = WORDS[tables.length === 1 ? 'one' : 'several'];
  const keepsWal = !hasLostSlot(pipeline) && tables.some((table) => hasPlace(table) !== false);
  return (
    <EffectList>
      <Effect icon={<Pause />} lead={words.lead}>
        The other tables are not affected.
        {keepsWal && words.kept}
      </Effect>
      {keepsWal ? (
        <HaltEffects pipeline={pipeline} halt="pause" />
      ) : (
        <Effect icon={<Wrench />} lead={words.noneKept}>
          {words.awaiting}
        </Effect>
      )}
      {keepsWal && !tables.every(hasPlace) && (
        <Effect icon={<Wrench />} lead="No WAL is kept for a table that awaits a copy or a repair.">
          It gets that once you resume it.
        </Effect>
      )}
    </EffectList>
  );
}

interface PauseDialogProps {
  pipelineId: string;
  tables: ChosenTable[];
  /** Goes above all else. */
  lead?: ReactNode;
  onAccepted?: () => void;
  onClose: () => void;
}

export function PauseDialog({ pipelineId, tables, lead, onAccepted, onClose }: PauseDialogProps): ReactNode {
  const summary = useQuery(pipelineSummaryQuery(pipelineId));
  const what = tables.length === 1 ? 'table' : formatCountOf(tables.length, 'table');
  return (
    <ActionDialog
      verb={`Pause ${what}`}
      subject={listTables(tables)}
      description={<TableLinks tables={tables} pipelineId={pipelineId} />}
      done={`Pausing ${what}`}
      request={() => pauseTables(pipelineId, { tables: tables.map(bareName) })}
      disabledReason={summary.data ? null : 'The pipeline has not been read yet.'}
      onDone={onAccepted}
      onClose={onClose}
    >
      {lead}
      {summary.data ? (
        <PauseEffects pipeline={summary.data} tables={tables} />
      ) : summary.error ? (
        <ReadFailure query={summary} />
      ) : (
        <Skeleton className="h-32 rounded-lg" />
      )}
    </ActionDialog>
  );
}
