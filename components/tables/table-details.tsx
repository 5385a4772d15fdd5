import type { ReactNode } from 'react';
import { FailureDetails } from '@/components/notices/failure-details';
import { Sentence } from '@/components/notices/sentence';
import { ReadingValue } from '@/components/status/reading-value';
import { SLOT_METRICS } from '@/components/status/slot-readings';
import { Explained } from '@/components/ui/tooltip';
import { formatBytes } from '@/lib/model/format';
import type { PipelineTable, Slot } from '@/lib/model/pipelines/api';
import type { PipelineState } from '@/lib/model/states';
import { LoadStatus } from './load-status';

function SyncSlot({ slot }: { slot: Slot }): ReactNode {
  return (
    <div
      role="group"
      aria-label="Table-sync slot"
      className="grid gap-y-2 text-xs @min-[60rem]:grid-cols-[21.75rem_1fr]"
    >
      <div className="min-w-0 pr-4">
        <Explained
          underline={false}
          className="text-faint block"
          explanation="Keeps this table’s changes while it is copied, repaired, failing or paused, and is connected only while they are being applied. Several tables may share one."
        >
          Table-sync slot
        </Explained>
        <p className="text-muted mt-0.5 font-mono wrap-anywhere">{slot.name}</p>
      </div>
      <dl className="grid grid-cols-2 gap-y-2 @2xl:grid-cols-[1fr_1.3fr_1fr_1fr_1fr]">
        {SLOT_METRICS.map(({ label, meaning, read }) => (
          <div key={label}>
            <dt className="text-faint">
              <Explained explanation={meaning} underline={false}>
                {label}
              </Explained>
            </dt>
            <dd className="mt-0.5 flex font-medium">
              <ReadingValue reading={read(slot, {})} />
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

/** What becomes of the changes that a paused or failed table is missing. */
export function describeKeptWal(table: PipelineTable): string | null {
  const { state, isPaused, error, slot, copy, needsCopy, isRepairable } = table;
  if (state !== 'paused' && state !== 'error') return null;
  const cure = isRepairable ? 'repaired' : 'copied in full';
  if (needsCopy && !copy) {
    const loss = slot ? 'This table has lost its place in the WAL' : 'No WAL is kept for this table';
    if (state === 'paused') return `${loss}, so it is ${cure} when it resumes.`;
    if (error?.nextRetryAt && !isPaused) return `${loss}, so it is ${cure} on the next attempt.`;
    return `${loss}, so it needs ${isRepairable ? 'a repair or a restart' : 'a restart, which copies it in full'}.`;
  }
  if (state === 'error') return null;
  if (!slot)
    return `Once the pipeline runs, this table needs a slot of its own to keep its WAL. If none is free then, it is ${cure} when it resumes.`;
  const soFar = slot.retainedBytes === null ? '' : ` (${formatBytes(slot.retainedBytes)} so far)`;
  const pastLimit = copy
    ? 'the rows read so far have to be checked against the source again'
    : `it is ${cure} when it resumes`;
  return `The source keeps WAL for this table while it is paused${soFar}, up to the limit in Advanced settings. Past that, ${pastLimit}.`;
}

/** What lies under a table's row while it is off the main stream. */
export function TableDetails({
  table,
  pipelineState,
  cure,
}: {
  table: PipelineTable;
  pipelineState: PipelineState;
  cure?: ReactNode;
}): ReactNode {
  const { error, slot } = table;
  const keptWal = describeKeptWal(table);
  return (
    <div className="bg-sunken divide-y rounded-md border *:px-3 *:py-2.5">
      {error && (
        <div className="text-muted space-y-1 wrap-anywhere">
          <p className="text-danger font-medium">
            <Sentence text={error.summary} />
          </p>
          <FailureDetails failure={error} stopped={pipelineState === 'stopped'} paused={table.isPaused} />
          {cure && <div className="pt-1">{cure}</div>}
        </div>
      )}
      <LoadStatus table={table} pipelineState={pipelineState} />
      {keptWal && <p className="text-muted">{keptWal}</p>}
      {slot && <SyncSlot slot={slot} />}
    </div>
  );
}
