import { memo, useState, type ReactNode } from 'react';
import { editPipelinePath } from '@/components/shell/paths';
import { Badge } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { Notice } from '@/components/ui/notice';
import { formatByteRate, formatBytes, formatCost, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import type { PipelineSummary, RestartEstimate } from '@/lib/model/pipelines/api';
import { COPY_BYTES_PER_SECOND } from '@/lib/model/sources/retention-advice';
import { tableKey } from '@/lib/model/tables/table-name';
import { TableLink } from './table-link';

function Figure({ label, note, children }: { label: string; note: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0 items-baseline gap-x-2 px-3 py-1.5 max-sm:flex sm:py-2.5">
      <dt className="text-faint text-xs max-sm:w-19 max-sm:shrink-0">{label}</dt>
      <dd className="font-medium first-letter:uppercase sm:mt-0.5 sm:text-base">{children}</dd>
      <dd className="text-faint ml-auto text-xs max-sm:text-right">{note}</dd>
    </div>
  );
}

function describeBasis({ durationBasis }: RestartEstimate, { settings }: PipelineSummary): string {
  if (durationBasis === 'limited') return `At the limit of ${formatByteRate(settings.maxCopyBytesPerSecond ?? 0)}`;
  return durationBasis === 'measured' ? 'At the earlier speed' : `Assuming ${formatByteRate(COPY_BYTES_PER_SECOND)}`;
}

/** Drawing thousands of rows takes seconds, so the rest wait until someone asks for them. */
const FIRST_ROWS = 100;

/** It can have thousands of rows, and the pipeline around it is read again every two seconds. */
const AffectedTables = memo(function AffectedTables({
  tables,
  pipelineId,
}: {
  tables: RestartEstimate['tables'];
  pipelineId: string;
}): ReactNode {
  const [isWhole, setIsWhole] = useState(false);
  // Those that matter most come first: the emptied, the paused, the copied, and then the largest.
  const listed = tables.toSorted(
    (a, b) =>
      Number(b.endsUpEmpty) - Number(a.endsUpEmpty) ||
      Number(b.staysPaused) - Number(a.staysPaused) ||
      Number(b.method === 'copy') - Number(a.method === 'copy') ||
      (b.sizeBytes ?? 0) - (a.sizeBytes ?? 0),
  );
  return (
    <ul aria-label="Affected tables" tabIndex={0} className="max-h-45 divide-y overflow-y-auto -outline-offset-2">
      {(isWhole ? listed : listed.slice(0, FIRST_ROWS)).map((table) => (
        <li key={tableKey(table)} className="flex min-h-8 items-center justify-between gap-3 px-3 py-1">
          {/* Tab would otherwise have to pass every table on its way to the dialog's buttons. */}
          <TableLink table={table} pipelineId={pipelineId} isTabStop={listed.length === 1} />
          {table.endsUpEmpty ? (
            <Badge tone="warning">{table.keep === 'deleted' ? 'Ends up with no live rows' : 'Ends up empty'}</Badge>
          ) : table.staysPaused ? (
            <Badge tone="neutral">Stays paused</Badge>
          ) : (
            <span className="text-faint shrink-0 text-xs">
              {table.method === 'copy' ? 'Copy' : 'Repair'} ·{' '}
              {table.sizeBytes === null ? 'size unknown' : formatBytes(table.sizeBytes)}
            </span>
          )}
        </li>
      ))}
      {!isWhole && tables.length > FIRST_ROWS && (
        <li className="px-1.5 py-1">
          <Button size="sm" variant="ghost" onClick={() => setIsWhole(true)}>
            Show all {formatCountOf(tables.length, 'table')}
          </Button>
        </li>
      )}
      {tables.length === 0 && <li className="text-faint px-3 py-1.5">No table is affected.</li>}
    </ul>
  );
});

/** The tables that a restart, a repair or a new slot concerns, which way each goes, and what that takes. */
export function EstimateDetails({
  pipeline,
  estimate,
}: {
  pipeline: PipelineSummary;
  estimate: RestartEstimate;
}): ReactNode {
  const { tables, copyBytes, compareBytes, durationMs, cost } = estimate;
  const emptied = tables.filter((table) => table.endsUpEmpty);
  const read = tables.filter((table) => !table.endsUpEmpty && !table.staysPaused);
  const copied = read.filter((table) => table.method === 'copy').length;
  const repaired = read.length - copied;
  const hasCopies = copied > 0 || repaired === 0;
  return (
    <>
      <div className="overflow-hidden rounded-lg border">
        {tables.length > 1 && (
          <p className="bg-sunken text-faint border-b px-3 py-1.5 text-xs font-medium">
            {formatCountOf(tables.length, 'table')} affected
          </p>
        )}
        <AffectedTables tables={tables} pipelineId={pipeline.id} />
        <dl className="bg-sunken grid border-t max-sm:py-1 sm:auto-cols-fr sm:grid-flow-col sm:divide-x">
          {repaired > 0 && (
            <Figure label="To compare" note={formatCountOf(repaired, 'table')}>
              {formatBytes(compareBytes)}
            </Figure>
          )}
          {hasCopies && (
            <Figure label="To copy" note={formatCountOf(copied, 'table')}>
              {formatBytes(copyBytes)}
            </Figure>
          )}
          <Figure label="Time" note={describeBasis(estimate, pipeline)}>
            {formatRoughDuration(durationMs)}
          </Figure>
          {/* What a repair sends is not known beforehand, so only copies have a cost to show. */}
          {hasCopies && (
            <Figure
              label="Cost"
              note={
                cost === null ? (
                  <Link href={editPipelinePath(pipeline.id, { advanced: true })} className="link">
                    Set a rate per GB
                  </Link>
                ) : repaired > 0 ? (
                  'Of the copies alone'
                ) : (
                  'At your rate per GB'
                )
              }
            >
              {cost === null ? <span className="text-faint font-normal">No rate set</span> : formatCost(cost)}
            </Figure>
          )}
        </dl>
      </div>
      {emptied.length > 0 && (
        <Notice
          tone="warning"
          title={`${formatCountOf(emptied.length, 'table')} will end up ${emptied.some(({ keep }) => keep === 'deleted') ? 'with no live rows' : 'empty'}`}
        >
          <p>
            A table that is excluded from initial sync gets only new changes. To copy its rows, first include it under{' '}
            <Link href={editPipelinePath(pipeline.id)} className="link">
              Edit pipeline
            </Link>
            .
          </p>
        </Notice>
      )}
    </>
  );
}
