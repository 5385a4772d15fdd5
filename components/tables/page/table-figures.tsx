import type { ReactNode } from 'react';
import { PageState } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { Tile, Tiles } from '@/components/ui/tiles';
import { formatBytes, formatCount } from '@/lib/model/format';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import { MOVED_LABEL, tableStateLabel } from '@/lib/model/state-labels';
import type { PipelineState } from '@/lib/model/states';
import { LastRepair, LoadStatus } from '../load-status';
import { areStatesPast } from '../table-counts';

interface TableProps {
  table: PipelineTable;
  pipelineState: PipelineState;
}

/** Goes beside the page's title. */
export function TableStatus({ table, pipelineState }: TableProps): ReactNode {
  if (pipelineState === 'finished') return <PageState label="Table status" state={MOVED_LABEL} />;
  const state = tableStateLabel(table);
  // A pause holds whatever the pipeline is doing, so it is never a state of the past.
  const isPast = areStatesPast(pipelineState) && table.state !== 'paused';
  return (
    <span className="flex items-center gap-2">
      <PageState label="Table status" state={state} dimmed={isPast} />
      {!table.inInitialSync && <Tag>New changes only</Tag>}
      {table.isPaused && table.state !== 'paused' && <Tag>Pause requested</Tag>}
    </span>
  );
}

const COUNTS = { inserts: 'Inserts', updates: 'Updates', deletes: 'Deletes' } as const;

/** With its copy or repair, while there is one. */
export function TableFigures({ table, pipelineState }: TableProps): ReactNode {
  const { sizeBytes, lastChangeAt, copy, lastRepair } = table;
  const load = copy ? (
    <LoadStatus table={table} pipelineState={pipelineState} />
  ) : (
    lastRepair && <LastRepair repair={lastRepair} />
  );
  return (
    <Tiles
      label="Table figures"
      className="@2xl:grid-cols-5 @max-2xl:*:first:col-span-2"
      footer={load && <div className="bg-sunken border-t px-4 py-2.5">{load}</div>}
    >
      <Tile
        label="Last change"
        meaning="When a change to this table was last applied. It ages on an idle table, so it is not lag."
      >
        {lastChangeAt ? (
          <RelativeTime at={lastChangeAt} className="inline-block first-letter:uppercase" />
        ) : (
          <span className="text-faint">None yet</span>
        )}
      </Tile>
      {(['inserts', 'updates', 'deletes'] as const).map((kind) => (
        <Tile
          key={kind}
          label={COUNTS[kind]}
          meaning="Applied since the pipeline was created. Copied rows do not count."
        >
          {formatCount(table[kind])}
        </Tile>
      ))}
      <Tile label="Size" meaning="On the source, without indexes.">
        {sizeBytes === null ? <span className="text-faint">Unknown</span> : formatBytes(sizeBytes)}
      </Tile>
    </Tiles>
  );
}
