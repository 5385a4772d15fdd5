import type { ReactNode } from 'react';
import { LagTrend } from '@/components/monitoring/charts/sparkline';
import { PipelineControls } from '@/components/pipelines/detail/pipeline-controls';
import { pipelinePath, TABLES_ANCHOR } from '@/components/shell/paths';
import { ReadingValue } from '@/components/status/reading-value';
import { readLag } from '@/components/status/slot-readings';
import { StateBadge } from '@/components/status/state-badge';
import { countTables, isInitialSyncUnderway } from '@/components/tables/table-counts';
import { Link } from '@/components/ui/link';
import { Cell, Row } from '@/components/ui/table';
import { formatCount, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { DESTINATION_NAMES, hasPostgresConnection, shortNameOf } from '@/lib/model/pipelines/destinations-api';
import { listHosts } from '@/lib/model/sources/connection-hosts';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';

function Lag({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { slot, caughtUp, state, tableCounts, repairingCount, lagSparkline } = pipeline;
  if (state === 'finished') return <span className="text-faint">Not replicating</span>;
  return (
    <LagTrend values={lagSparkline}>
      <ReadingValue reading={readLag(slot, { caughtUp })} />
      {slot.status === 'lost' ? (
        <p className="text-danger text-xs">Slot lost</p>
      ) : slot.caughtUpInMs !== null ? (
        <p className="text-faint text-xs">{formatRoughDuration(slot.caughtUpInMs).replace('about ', '~')} to go</p>
      ) : (
        state !== 'stopped' &&
        isInitialSyncUnderway(tableCounts) && (
          <p className="text-accent text-xs">{repairingCount > 0 ? 'Repairing' : 'Initial sync'}</p>
        )
      )}
    </LagTrend>
  );
}

function PausedTables({ pipeline: { id, tableCounts } }: { pipeline: PipelineSummary }): ReactNode {
  if (tableCounts.paused === 0) return null;
  return (
    <Link
      href={`${pipelinePath(id)}?state=paused#${TABLES_ANCHOR}`}
      className="text-warning relative block w-fit rounded-xs text-xs underline underline-offset-2"
    >
      {formatCount(tableCounts.paused)} paused
    </Link>
  );
}

function TableErrors({ pipeline: { id, tableCounts } }: { pipeline: PipelineSummary }): ReactNode {
  if (tableCounts.error === 0) {
    // A table that is not reporting may well have failed.
    return (
      <span className="text-faint">{tableCounts.unknown + tableCounts.not_available > 0 ? 'Unknown' : 'None'}</span>
    );
  }
  return (
    <Link
      href={`${pipelinePath(id)}?state=error#${TABLES_ANCHOR}`}
      className="text-danger decoration-danger-line relative rounded-xs font-medium underline underline-offset-2"
    >
      {formatCount(tableCounts.error)} failed
    </Link>
  );
}

/** Where the list is too narrow for columns, each value carries its own label. */
function NarrowLabel({ children }: { children: string }): ReactNode {
  return <span className="text-faint block text-xs @4xl:hidden">{children}</span>;
}

export function PipelineRow({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { id, name, state, sourceName, destination, publication, tableCounts } = pipeline;
  const tableCount = countTables(tableCounts);
  return (
    <Row className="hover:bg-sunken relative grid-cols-[1fr_1.5rem_6rem_2rem] @xl:grid-cols-[1fr_1fr_6rem_3rem_6rem_2rem] gap-x-3 gap-y-2.5 @max-4xl:grid @max-4xl:px-4 @max-4xl:py-3 @max-4xl:*:min-w-0 @max-4xl:*:p-0! @max-4xl:first:border-0">
      <Cell className="-order-2 col-span-2 @xl:col-span-4">
        <Link
          href={pipelinePath(id)}

          className="line-clamp-2 rounded-xs wrap-anywhere font-medium after:absolute after:inset-0"
        >
          {name}
        </Link>
        <p className="text-faint truncate text-xs">
          {tableCount === 0 ? 'No tables yet' : formatCountOf(tableCount, 'table')}
          {pipeline.purpose === 'move' && ' · Move'}
          {pipeline.isSample && ' · Sample'}
        </p>
      </Cell>
      <Cell>
        <NarrowLabel>Source</NarrowLabel>
        <p className="truncate">{sourceName}</p>
      </Cell>
      <Cell className="col-span-3 @xl:col-span-1">
        <NarrowLabel>Destination</NarrowLabel>
        <p className="truncate">{shortNameOf(destination)}</p>
        <p className="text-faint truncate text-xs @max-4xl:hidden">
          {DESTINATION_NAMES[destination.type]}
          {hasPostgresConnection(destination) &&
            ` · ${[...new Set(listHosts(destination).map(({ host }) => host))].join(', ')}`}
        </p>
      </Cell>
      <Cell className="-order-2 *:relative @max-4xl:text-right">
        <StateBadge state={PIPELINE_STATE_LABELS[state]} />
      </Cell>
      <Cell>
        <NarrowLabel>Table errors</NarrowLabel>
        <TableErrors pipeline={pipeline} />
        <PausedTables pipeline={pipeline} />
      </Cell>
      <Cell className="col-span-3">
        <NarrowLabel>Lag</NarrowLabel>
        <Lag pipeline={pipeline} />
      </Cell>
      <Cell className="@max-4xl:hidden">
        <p className="text-muted truncate font-mono text-xs">{publication}</p>
      </Cell>
      <Cell className="-order-1 pl-0 *:relative last:pr-2 @max-4xl:-mt-1">
        <PipelineControls pipeline={pipeline} place="list" />
      </Cell>
    </Row>
  );
}
