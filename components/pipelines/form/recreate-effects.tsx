'use client';

import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { usePublications } from '@/components/publications/use-publications';
import { Notice } from '@/components/ui/notice';
import { formatBytes, formatCost, formatCountOf } from '@/lib/model/format';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import type { TableName } from '@/lib/model/tables/table-name';
import { tablesLeftOut, type PipelineValues } from './pipeline-values';
import { TableNames } from './table-names';

function sizeOf(tables: { sizeBytes: number }[]): number {
  return tables.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0);
}

function EmptiedTables({ tables }: { tables: TableName[] }): ReactNode {
  if (tables.length === 0) return 'No table ends up empty, since all are selected for initial sync.';
  return (
    <>
      <strong className="text-foreground font-medium">
        {formatCountOf(tables.length, 'table')} would end up empty
      </strong>
      , being left out of initial sync:
      <div className="my-1.5">
        <TableNames tables={tables} />
      </div>
    </>
  );
}

/** What the standing policy of recreating a lost slot does, for the values now in the form. */
export function RecreateEffects({ isSlotLost }: { isSlotLost: boolean }): ReactNode {
  const [initialSync, rate] = useWatch<PipelineValues, ['initialSync', 'settings.costPerGbCopied']>({
    name: ['initialSync', 'settings.costPerGbCopied'],
  });
  const { keepsNoRows } = definitionOf({
    type: useWatch<PipelineValues, 'destinationType'>({ name: 'destinationType' }),
  });
  const publication = usePublications().chosen;
  const published = publication?.tables;
  const emptied = published && tablesLeftOut(published, initialSync);
  const readBytes = published && emptied && sizeOf(published) - sizeOf(emptied);
  const cost = readBytes && Number(rate) > 0 ? (readBytes / 1024 ** 3) * Number(rate) : null;
  return (
    <Notice
      role="status"
      tone="warning"
      title={
        isSlotLost
          ? 'The slot is lost, so it is recreated as soon as the pipeline runs'
          : 'A lost slot will be recreated without asking'
      }
    >
      <ul className="list-disc space-y-0.5 pl-4">
        {keepsNoRows ? (
          <li>
            The changes that the slot held are never sent. The receiver gets a truncate event for each table, and then
            all of its rows{readBytes !== undefined && ` (${formatBytes(readBytes)} today)`}.
          </li>
        ) : (
          <>
            <li>
              Tables selected for initial sync are repaired: every row is compared with the source
              {readBytes !== undefined && ` (${formatBytes(readBytes)} today)`}, and only those that differ are written.
              The source is not touched.
            </li>
            <li>
              {publication?.operations.includes('delete') === false
                ? 'The publication leaves out deletes, so a repair removes no row. Only Restart replication does.'
                : 'Rows that only the destination has are removed.'}
            </li>
            <li>
              A table is copied instead if the destination has no finished copy of it, or most of its rows differ.
              {cost !== null && ` Copying them all would cost an estimated ${formatCost(cost)}.`}
            </li>
          </>
        )}
        <li>
          {emptied ? (
            <EmptiedTables tables={emptied} />
          ) : (
            'Any table left out of initial sync ends up empty, and gets new changes only.'
          )}
        </li>
        <li>A paused table stays paused, and is {keepsNoRows ? 'copied' : 'repaired'} when you resume it.</li>
      </ul>
    </Notice>
  );
}
