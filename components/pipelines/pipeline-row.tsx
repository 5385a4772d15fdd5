'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { Sparkline } from '@/components/charts/sparkline';
import { pipelinePath, TABLES_ANCHOR } from '@/components/pipeline/paths';
import { PipelineControls } from '@/components/pipeline/pipeline-controls';
import { countTables, isInitialSyncUnderway } from '@/components/pipeline/tables/table-counts';
import { ReadingValue } from '@/components/status/reading-value';
import { readLag } from '@/components/status/slot-readings';
import { StateBadge } from '@/components/status/state-badge';
import { Cell, Row } from '@/components/ui/table';
import { DESTINATION_NAMES } from '@/lib/model/api/destinations';
import type { PipelineSummary } from '@/lib/model/api/pipeline';
import { formatAddress, formatCount, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';

/** Keeps a few bytes of ordinary jitter from filling the sparkline like an incident. */
const SMALLEST_SPARKLINE_TOP_BYTES = 256 * 1024;

function Lag({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { slot, caughtUp, state, tableCounts, lagSparkline } = pipeline;
  const top = Math.max(SMALLEST_SPARKLINE_TOP_BYTES, ...lagSparkline.map((bytes) => bytes ?? 0));
  return (
    <div className="flex items-center gap-2">
      <div className="w-21 shrink-0 whitespace-nowrap">
        <ReadingValue reading={readLag(slot, { caughtUp })} />
        {slot.status === 'lost' ? (
          <p className="text-danger text-xs">Slot lost</p>
        ) : slot.caughtUpInMs !== null ? (
          <p className="text-faint text-xs">{formatRoughDuration(slot.caughtUpInMs).replace('about ', '~')} to go</p>
        ) : (
          state !== 'stopped' &&
          isInitialSyncUnderway(tableCounts) && <p className="text-accent text-xs">Initial sync</p>
        )}
      </div>
      <Sparkline values={lagSparkline} top={top} className="h-5 w-full max-w-28 min-w-0" />
    </div>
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
    <Row className="hover:bg-sunken relative grid-cols-[1fr_1fr_2rem] gap-x-3 gap-y-2.5 @max-4xl:grid @max-4xl:px-4 @max-4xl:py-3 @max-4xl:*:min-w-0 @max-4xl:*:p-0! @max-4xl:first:border-0">
      <Cell className="-order-2">
        <Link
          href={pipelinePath(id)}

          className="line-clamp-2 rounded-xs wrap-anywhere font-medium after:absolute after:inset-0"
        >
          {name}
        </Link>
        <p className="text-faint truncate text-xs">
          {tableCount === 0 ? 'No tables yet' : formatCountOf(tableCount, 'table')}
          {pipeline.isSample && ' · Sample'}
        </p>
      </Cell>
      <Cell>
        <NarrowLabel>Source</NarrowLabel>
        <p className="line-clamp-2 wrap-anywhere">{sourceName}</p>
      </Cell>
      <Cell className="col-span-2">
        <NarrowLabel>Destination</NarrowLabel>
        <p className="line-clamp-2 wrap-anywhere">{destination.database}</p>
        <p className="text-faint truncate font-mono text-xs @max-4xl:hidden">
          {destination.type === 'postgres'
            ? formatAddress(destination).slice(0, -destination.database.length - 1)
            : DESTINATION_NAMES[destination.type]}
        </p>
      </Cell>
      <Cell className="-order-2 *:relative">
        <StateBadge state={PIPELINE_STATE_LABELS[state]} />
      </Cell>
      <Cell>
        <NarrowLabel>Table errors</NarrowLabel>
        {tableCounts.error === 0 ? (
          <span className="text-faint">None</span>
        ) : (
          <Link
            href={`${pipelinePath(id)}?state=error#${TABLES_ANCHOR}`}
            className="text-danger decoration-danger-line relative rounded-xs font-medium underline underline-offset-2"
          >
            {formatCount(tableCounts.error)} failed
          </Link>
        )}
      </Cell>
      <Cell className="col-span-2">
        <NarrowLabel>Lag</NarrowLabel>
        <Lag pipeline={pipeline} />
      </Cell>
      <Cell className="@max-4xl:hidden">
        <p className="text-muted line-clamp-2 font-mono text-xs wrap-anywhere">{publication}</p>
      </Cell>
      <Cell className="-order-1 pl-0 *:relative last:pr-2">
        <PipelineControls pipeline={pipeline} place="list" />
      </Cell>
    </Row>
  );
}
