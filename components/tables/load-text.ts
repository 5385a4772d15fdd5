// What the screens say of a copy or a repair.
import { formatBytes, formatCount, formatCountOf, formatRoughDuration } from '@/lib/model/format';
import type { CopyProgress, PipelineTable } from '@/lib/model/pipelines/api';
import type { PipelineState } from '@/lib/model/states';
import type { Differences } from '@/lib/model/tables/load';

/** As much of a table as it takes to show its copy or repair. */
export type LoadingTable = Pick<PipelineTable, 'state' | 'copy'>;

export interface LoadDescription {
  /** Null when the total is not known. */
  fraction: number | null;
  parts: string[];
}

/** The total is only the planner's estimate, so a load never reads 100%, and one that outgrows it has no total. */
export function describeLoad(load: CopyProgress): LoadDescription {
  const { method, step, rowsCopied, rowsEstimated, bytesCopied, rowsPerSecond, remainingMs } = load;
  const done = method === 'repair' ? ' compared' : '';
  const counted = `${formatCountOf(rowsCopied, 'row')}${done}`;
  if (step === 'replaying') return { fraction: 0.99, parts: [counted, 'applying the changes made meanwhile'] };
  const total = rowsEstimated && rowsCopied <= rowsEstimated ? rowsEstimated : null;
  const parts = [
    total === null ? `${counted} so far` : `${formatCount(rowsCopied)} of about ${formatCountOf(total, 'row')}${done}`,
    total === null && method === 'copy' && formatBytes(bytesCopied),
    rowsPerSecond !== null && rowsPerSecond >= 1 && `${formatCountOf(Math.round(rowsPerSecond), 'row')}/s`,
    remainingMs !== null && `${formatRoughDuration(remainingMs)} left`,
  ];
  return {
    fraction: total === null ? null : Math.min(rowsCopied / total, 0.99),
    parts: parts.filter((part) => part !== false),
  };
}

/** "3 added, 12 changed, 0 removed", or null if no row differed. */
export function describeDifferences({ added, changed, removed, kept }: Differences): string | null {
  if (added + changed + removed + kept === 0) return null;
  const written = `${formatCount(added)} added, ${formatCount(changed)} changed, ${formatCount(removed)} removed`;
  return kept > 0 ? `${written}, ${formatCount(kept)} kept` : written;
}

export const WHY_KEPT =
  'Kept rows are only in the destination. The publication leaves out deletes, so only Restart replication removes them.';

/** What a load that is not at work waits for. Null while it is at work. */
export function awaitedBy({ state }: LoadingTable, pipelineState: PipelineState): string | null {
  if (state === 'paused') return 'when the table is resumed';
  if (pipelineState === 'stopped') return 'when the pipeline is started';
  if (pipelineState !== 'running' || state === 'not_available') return 'once the pipeline is running';
  if (state === 'error') return 'at the next attempt';
  return state === 'queued' ? 'when a table sync worker is free' : null;
}

const KEY_CURE = 'With a primary key, it could resume from any row.';

/** What an interruption costs. Null where there is nothing to say: the load is at work, and can resume anywhere. */
export function describeResumption({ method, resumes }: CopyProgress, awaited: string | null): string | null {
  if (resumes === 'anywhere') return awaited && `The ${method} goes on from here ${awaited}.`;
  const [interrupted, goesOn] =
    resumes === 'never'
      ? [`the ${method} cannot resume, and starts over`, 'starts over']
      : [`the ${method} repeats the partition that it was reading`, 'goes on with its unfinished partition'];
  const outcome = awaited ? `the ${method} ${goesOn} ${awaited}` : `${interrupted} if it is interrupted`;
  return `This table has no usable key, so ${outcome}. ${KEY_CURE}`;
}
