import Link from 'next/link';
import type { ReactNode } from 'react';
import { TableLabel } from '@/components/status/table-label';
import { Badge } from '@/components/ui/badge';
import { Notice } from '@/components/ui/notice';
import type { RestartEstimate } from '@/lib/model/api/pipeline';
import { formatBytes, formatCost, formatCount, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import { tableKey } from '@/lib/model/table-name';
import { editPipelinePath } from './paths';

const MAX_LISTED = 200;

function Figure({ label, note, children }: { label: string; note: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 px-3 py-2.5">
      <dt className="text-faint text-xs">{label}</dt>
      <dd className="mt-0.5 text-base font-medium first-letter:uppercase">{children}</dd>
      <dd className="text-faint text-xs">{note}</dd>
    </div>
  );
}

/** The tables that a restart or a new slot replaces, and what copying them takes. */
export function EstimateDetails({
  pipelineId,
  estimate,
}: {
  pipelineId: string;
  estimate: RestartEstimate;
}): ReactNode {
  const { tables, copyBytes, durationMs, durationBasis, cost } = estimate;
  const emptied = tables.filter((table) => table.endsUpEmpty);
  // Those that matter most come first: the emptied, then the largest.
  const listed = tables
    .toSorted((a, b) => Number(b.endsUpEmpty) - Number(a.endsUpEmpty) || (b.sizeBytes ?? 0) - (a.sizeBytes ?? 0))
    .slice(0, MAX_LISTED);
  return (
    <>
      <div className="overflow-hidden rounded-lg border">
        <ul aria-label="Affected tables" tabIndex={0} className="max-h-45 divide-y overflow-y-auto -outline-offset-2">
          {listed.map((table) => (
            <li key={tableKey(table)} className="flex min-h-8 items-center justify-between gap-3 px-3 py-1">
              <TableLabel table={table} className="min-w-0 wrap-anywhere" />
              {table.endsUpEmpty ? (
                <Badge tone="warning">Ends up empty</Badge>
              ) : (
                <span className="text-faint shrink-0 text-xs">
                  {table.sizeBytes === null ? 'Size unknown' : formatBytes(table.sizeBytes)}
                </span>
              )}
            </li>
          ))}
          {tables.length > listed.length && (
            <li className="text-faint px-3 py-1.5">and {formatCount(tables.length - listed.length)} more</li>
          )}
          {tables.length === 0 && <li className="text-faint px-3 py-1.5">No table is affected.</li>}
        </ul>
        <dl className="bg-sunken grid grid-cols-3 divide-x border-t">
          <Figure label="To copy" note={formatCountOf(tables.length - emptied.length, 'table')}>
            {formatBytes(copyBytes)}
          </Figure>
          <Figure label="Time" note={durationBasis === 'measured' ? 'Going by earlier copies' : 'Assuming 10 MB/s'}>
            {formatRoughDuration(durationMs)}
          </Figure>
          <Figure
            label="Cost"
            note={
              cost === null ? (
                <Link href={editPipelinePath(pipelineId, { advanced: true })} className="link">
                  Set a rate per GB
                </Link>
              ) : (
                'At your rate per GB'
              )
            }
          >
            {cost === null ? <span className="text-faint font-normal">No rate set</span> : formatCost(cost)}
          </Figure>
        </dl>
      </div>
      {emptied.length > 0 && (
        <Notice tone="warning" title={`${formatCountOf(emptied.length, 'table')} will end up empty`}>
          <p>
            A table that is excluded from initial sync gets only new changes. To copy its rows, first include it under{' '}
            <Link href={editPipelinePath(pipelineId)} className="link">
              Edit pipeline
            </Link>
            .
          </p>
        </Notice>
      )}
    </>
  );
}
