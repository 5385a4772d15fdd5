import { ChevronRight } from 'lucide-react';
import { memo, useState, type ReactNode } from 'react';
import { pipelinePath } from '@/components/shell/paths';
import { formatLag } from '@/components/status/slot-readings';
import { StateBadge } from '@/components/status/state-badge';
import { TableLabel } from '@/components/status/table-label';
import { RelativeTime } from '@/components/status/time';
import { SelectPage, SelectTable } from '@/components/tables/selection/selection-area';
import { IconButton } from '@/components/ui/button';
import { cn } from '@/components/ui/class-names';
import { Link } from '@/components/ui/link';
import { Cell, HeadCell, Row, TableHead } from '@/components/ui/table';
import { Explained } from '@/components/ui/tooltip';
import { formatCount } from '@/lib/model/format';
import type { Ingest } from '@/lib/model/monitoring/ingests-api';
import type { StateLabel } from '@/lib/model/state-labels';
import { tablePath } from '@/lib/model/tables/table-path';

const COLUMN_COUNT = 9;
const MEDIUM = 'max-md:hidden';
const WIDE = 'max-xl:hidden';
const NONE = <span className="text-faint">None</span>;

const STATES: Record<Ingest['state'], StateLabel> = {
  enabled: { label: 'Enabled', tone: 'ok', explanation: 'Changes are wanted, and a worker is taking them in.' },
  paused: { label: 'Paused', tone: 'neutral', explanation: 'The table is paused, or its pipeline is stopped.' },
  error: { label: 'Error', tone: 'danger', explanation: 'Intake has ended, and no retry will come by itself.' },
};

const RETRYING: StateLabel = {
  label: 'Retrying',
  tone: 'warning',
  explanation: 'Enabled, but a step is failing and is being retried.',
};
const NO_WORKER: StateLabel = {
  label: 'No worker',
  tone: 'warning',
  explanation: 'Enabled, but no process is running for this table.',
};

/** The view's `enabled` says what is wanted, not that it works. */
function stateOf({ state, has_worker, last_error }: Ingest): StateLabel {
  if (state !== 'enabled' || (has_worker && last_error === null)) return STATES[state];
  return has_worker ? RETRYING : NO_WORKER;
}

export function IngestHead(): ReactNode {
  return (
    <TableHead>
      <HeadCell>
        <div className="flex items-center gap-3">
          <SelectPage />
          Table
        </div>
      </HeadCell>
      <HeadCell className={MEDIUM}>Pipeline</HeadCell>
      <HeadCell>State</HeadCell>
      <HeadCell className={MEDIUM}>Phase</HeadCell>
      <HeadCell className={WIDE}>
        <Explained explanation="Whether any runner has a live process for this table.">Worker</Explained>
      </HeadCell>
      <HeadCell className={cn(WIDE, 'text-right')}>
        <Explained explanation="Batches applied since the worker started, not rows.">Applies</Explained>
      </HeadCell>
      <HeadCell className={cn(MEDIUM, 'text-right')}>
        <Explained explanation="When a batch was last committed. It ages on an idle table, so it is not lag.">
          Last commit
        </Explained>
      </HeadCell>
      <HeadCell className={cn(WIDE, 'text-right')}>
        <Explained explanation="The age of the oldest WAL position that is not yet confirmed. It is unknown for a table that waits for a copy, which no slot measures.">
          Source lag
        </Explained>
      </HeadCell>
      <HeadCell className="text-right max-sm:hidden">
        <Explained explanation="Incidents since the worker started. A step that keeps failing counts once.">
          Errors
        </Explained>
      </HeadCell>
    </TableHead>
  );
}

function AllColumns({ ingest }: { ingest: Ingest }): ReactNode {
  return (
    <dl className="bg-sunken gap-x-8 rounded-md border p-3 font-mono text-xs leading-4.5 xl:columns-2">
      {Object.entries(ingest).map(([column, value]) => (
        <div key={column} className="grid break-inside-avoid gap-x-3 py-0.5 sm:grid-cols-[11.5rem_1fr]">
          <dt className="text-faint">{column}</dt>
          <dd className={cn('wrap-anywhere', value === null && 'text-faint')}>
            {value === null ? 'NULL' : String(value)}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export const IngestRow = memo(function IngestRow({ ingest, index }: { ingest: Ingest; index: number }): ReactNode {
  const [open, setOpen] = useState(false);
  const problem = ingest.last_error ?? ingest.last_cascade_error;
  const table = `${ingest.schema_name}.${ingest.table_name}`;
  return (
    <>
      <Row className="whitespace-nowrap *:py-1.5">
        <Cell className="w-full max-w-0 md:w-[38%]">
          <div className="flex items-center gap-0.5 [&>[aria-expanded]]:first:-ml-2 [&>[role=checkbox]]:mr-1">
            <SelectTable index={index} />
            <IconButton
              label={`All columns of ${table}`}
              tooltip=""
              size="sm"
              aria-expanded={open}
              className="aria-expanded:bg-transparent"
              icon={<ChevronRight className={cn('transition-transform', open && 'rotate-90')} />}
              onClick={() => setOpen(!open)}
            />
            <Link
              href={tablePath(ingest.pipeline_id, {
                schema: ingest.source_schema_name,
                name: ingest.source_table_name,
              })}
              className="flex min-w-0 flex-1 rounded-xs underline-offset-2 hover:underline"
            >
              <TableLabel oneLine table={{ schema: ingest.schema_name, name: ingest.table_name }} />
            </Link>
          </div>
          {/* The pipeline's own column has no room here, and two pipelines may have tables of one name. */}
          <Link
            href={pipelinePath(ingest.pipeline_id)}
            className="text-faint block truncate pl-5.5 text-xs leading-6 md:hidden [:has(>[role=checkbox])+&]:pl-13"
          >
            {ingest.stream_name}
          </Link>
        </Cell>
        <Cell className={cn(MEDIUM, 'w-[18%] max-w-0 truncate')}>
          <Link
            href={pipelinePath(ingest.pipeline_id)}
            title={ingest.stream_name}
            className="text-muted hover:text-foreground hover:underline"
          >
            {ingest.stream_name}
          </Link>
        </Cell>
        <Cell>
          <StateBadge state={stateOf(ingest)} />
        </Cell>
        <Cell className={cn(MEDIUM, 'capitalize')}>{ingest.phase ?? NONE}</Cell>
        <Cell className={WIDE}>{ingest.has_worker ? 'Running' : NONE}</Cell>
        <Cell className={cn(WIDE, 'text-right')}>{formatCount(ingest.apply_count)}</Cell>
        <Cell className={cn(MEDIUM, 'text-right')}>
          {ingest.last_commit_time ? <RelativeTime at={ingest.last_commit_time} /> : NONE}
        </Cell>
        <Cell className={cn(WIDE, 'text-right')}>
          {ingest.source_lag_ms === null ? (
            <span className="text-faint">Unknown</span>
          ) : (
            formatLag(ingest.source_lag_ms, ingest.source_lag_is_lower_bound)
          )}
        </Cell>
        <Cell className={cn('text-right max-sm:hidden', ingest.error_count === 0 && 'text-faint')}>
          {formatCount(ingest.error_count)}
        </Cell>
      </Row>
      {(open || problem) && (
        <tr>
          <td colSpan={COLUMN_COUNT} className="max-w-0 pr-4 pb-2.5 pl-4 sm:pl-9.5">
            {open ? (
              <AllColumns ingest={ingest} />
            ) : (
              <p
                className={cn(
                  'line-clamp-2 text-xs leading-4.5 wrap-anywhere',
                  ingest.last_error ? 'text-danger' : 'text-warning',
                )}
              >
                {problem}
              </p>
            )}
          </td>
        </tr>
      )}
    </>
  );
});
