'use client';

import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { usePublications } from '@/components/publications/use-publications';
import { Notice } from '@/components/ui/notice';
import { formatBytes, formatCost, formatCountOf } from '@/lib/model/format';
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
  const published = usePublications().chosen?.tables;
  const emptied = published && tablesLeftOut(published, initialSync);
  const copyBytes = published && emptied && sizeOf(published) - sizeOf(emptied);
  const cost = copyBytes && Number(rate) > 0 ? (copyBytes / 1024 ** 3) * Number(rate) : null;
  return (
    <Notice
      role="status"
      tone="warning"
      title={
        isSlotLost
          ? 'The slot is lost, so applying this recreates it at once'
          : 'A lost slot will be recreated without asking'
      }
    >
      <ul className="list-disc space-y-0.5 pl-4">
        <li>The data of every destination table is replaced. The source is not touched.</li>
        <li>
          Tables selected for initial sync are copied again
          {copyBytes !== undefined && `: ${formatBytes(copyBytes)} today`}
          {cost !== null && `, for an estimated cost of ${formatCost(cost)}`}.
        </li>
        <li>
          {emptied ? (
            <EmptiedTables tables={emptied} />
          ) : (
            'Any table left out of initial sync ends up empty, and gets new changes only.'
          )}
        </li>
        <li>A paused table stays paused, and is copied when you resume it.</li>
      </ul>
    </Notice>
  );
}
