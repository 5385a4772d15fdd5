import { Merge } from 'lucide-react';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { ReadingValue } from '@/components/status/reading-value';
import type { Reading } from '@/components/status/slot-readings';
import { RelativeTime } from '@/components/status/time';
import { Button } from '@/components/ui/button';
import { ErrorNotice } from '@/components/ui/notice';
import { Tile, Tiles } from '@/components/ui/tiles';
import { useRoleReason } from '@/lib/client/actor';
import { cascadeNow } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import { formatBytes, formatCount } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { OpenCommand } from './destination-details';

type Shown = Pick<PipelineSummary, 'state' | 'error' | 'cascade'>;

const absent = (text: string): ReactNode => <ReadingValue reading={{ kind: 'absent', text }} />;

export function hasWorker({ state }: Shown): boolean {
  return state === 'running' || state === 'failed';
}

function statusOf(pipeline: Shown): Reading {
  const { state, error, cascade } = pipeline;
  if (!cascade || !hasWorker(pipeline)) return { kind: 'absent', text: state === 'stopped' ? 'Stopped' : 'Unknown' };
  if (error?.step === 'cascade' || cascade.failingTables > 0) return { kind: 'state', tone: 'danger', text: 'Failing' };
  if (cascade.waiting) return { kind: 'state', tone: 'warning', text: 'Waiting' };
  if (cascade.stagedBatches > 0) return { kind: 'state', tone: 'ok', text: 'Merging' };
  // Nothing arrives while the pipeline fails, so an empty stage does not mean that the file is current.
  return state === 'failed' ? { kind: 'absent', text: 'Idle' } : { kind: 'state', tone: 'ok', text: 'Up to date' };
}

/** `children` go below the figures, in the same card. */
export function CascadeMetrics({ pipeline, children }: { pipeline: Shown; children?: ReactNode }): ReactNode {
  const { state, cascade } = pipeline;
  // What a stopped pipeline left staged is still there, but a silent one may have gone on.
  const staged = state === 'unknown' ? null : cascade;
  const unknown = absent(state === 'stopped' && !cascade ? 'None' : 'Unknown');
  const waiting = cascade?.waiting && hasWorker(pipeline) && (
    <p role="status" className="text-warning border-t px-4 py-2.5">
      {cascade.waiting}{' '}
      {cascade.isIntakePaused
        ? 'Intake is paused until there is room.'
        : 'Ingestion goes on, and the cascade catches up afterwards.'}
    </p>
  );
  const leftBehind = state === 'stopped' && Boolean(cascade?.stagedBatches) && (
    <p role="status" className="text-warning border-t px-4 py-2.5">
      The staged changes are not in the file. They are merged once the pipeline is started.
    </p>
  );
  return (
    <Tiles
      label="Staged changes"
      className="@2xl:grid-cols-3 @5xl:grid-cols-6"
      footer={
        <>
          {waiting}
          {leftBehind}
          {children}
        </>
      }
    >
      <Tile label="Cascade status" meaning="Whether staged changes are reaching the tables that people read.">
        <ReadingValue reading={statusOf(pipeline)} />
      </Tile>
      <Tile label="Staged" meaning="Changes that are safe on disk and not yet merged. At the limit, intake pauses.">
        {staged ? formatBytes(staged.stagedBytes) : unknown}
        {staged && (
          <span className="text-faint mt-0.5 ml-1.5 text-xs font-normal tracking-normal">
            of {formatBytes(staged.limitBytes)}
          </span>
        )}
      </Tile>
      <Tile label="Staged batches" meaning="Each holds whole source transactions.">
        {staged ? formatCount(staged.stagedBatches) : unknown}
      </Tile>
      <Tile label="Oldest staged" meaning="When the oldest unmerged batch arrived. The file lacks changes since then.">
        {staged?.oldestStagedAt ? (
          <RelativeTime at={staged.oldestStagedAt} />
        ) : staged?.stagedBatches === 0 ? (
          absent('None')
        ) : (
          unknown
        )}
      </Tile>
      <Tile label="Last cascade" meaning="When changes were last merged. It ages on an idle source, so it is not lag.">
        {cascade?.lastAt ? <RelativeTime at={cascade.lastAt} /> : absent('Never')}
      </Tile>
      <Tile label="Cascades" meaning="Runs that merged something, since the pipeline last started.">
        {cascade && hasWorker(pipeline) ? formatCount(cascade.count) : absent(state === 'stopped' ? 'None' : 'Unknown')}
      </Tile>
    </Tiles>
  );
}

export function CascadeSection({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const needsOperator = useRoleReason('operator');
  const { id, destination, cascade } = pipeline;
  const ask = useAction(() => cascadeNow(id));
  const { name, hasCascade } = definitionOf(destination);
  if (!hasCascade) return null;
  const isRunning = hasWorker(pipeline);
  return (
    <Section
      title="Cascade"
      description={`Changes are staged first, and merged into the ${name} file every few seconds.`}
      actions={
        <Button
          icon={<Merge />}
          loading={ask.isPending || (isRunning && cascade?.isRequested)}
          disabledReason={needsOperator ?? (isRunning ? null : 'The cascade runs only while the pipeline does.')}
          onClick={() => ask.mutate()}
        >
          Cascade now
        </Button>
      }
    >
      {ask.error && <ErrorNotice error={ask.error} />}
      <CascadeMetrics pipeline={pipeline}>
        <div className="grid grid-cols-1 gap-2 border-t p-4">
          <OpenCommand destination={destination} />
          <p className="text-faint text-xs leading-4.5">
            The file is locked for a moment during each merge, so try again if it is refused. Close it to let new
            changes in.
          </p>
        </div>
      </CascadeMetrics>
    </Section>
  );
}
