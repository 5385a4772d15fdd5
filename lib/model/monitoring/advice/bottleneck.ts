import { formatTime } from '@/lib/model/format';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { formatShare, measuredMs, totalChanges, type Phase } from '../workload';
import type { WorkloadHistory } from '../workload-api';

/** What a pipeline has been doing since it last kept up. */
export type LagEvidence = Pick<WorkloadHistory, 'timeMs' | 'bottleneck' | 'changes' | 'tables'> & { sinceMs: number };

interface Bottleneck {
  /** Follows "Lag is growing:". */
  label: string;
  /** Follows "of its time". */
  doing: string;
  /** Follows "the limit is". */
  limit: string;
  nextStep: string;
}

export const BOTTLENECKS: Record<Exclude<Phase, 'idle'>, Bottleneck> = {
  locked: {
    label: 'a lock at the destination',
    doing: 'held by locks at the destination',
    limit: 'a lock',
    nextStep: "End the transaction that holds the lock. The pipeline's page and its log name the process.",
  },
  writing: {
    label: 'a slow destination',
    doing: 'writing to the destination',
    limit: 'the destination',
    nextStep: "Check the destination's load, any indexes and triggers on the busiest tables, and the network to it.",
  },
  decoding: {
    label: 'Tailrace is short of processor time',
    doing: 'decoding changes',
    limit: 'Tailrace',
    nextStep: 'Give the runner more processor time, or move the busiest tables to a pipeline of their own.',
  },
  source: {
    label: 'the source is slow to send',
    doing: 'waiting for the source',
    limit: 'the source',
    nextStep: "Check the source's load, bulk writes to tables that are not published, and the network from it.",
  },
};

export function measuredBottleneck(evidence: LagEvidence | undefined): Bottleneck | undefined {
  return evidence?.bottleneck && evidence.bottleneck !== 'idle' ? BOTTLENECKS[evidence.bottleneck] : undefined;
}

/** Among thousands of equally busy tables, the first explains nothing. */
function busiestOf({ tables: [first], changes }: LagEvidence): LagEvidence['tables'][number] | undefined {
  return first && totalChanges(first) >= totalChanges(changes) / 20 ? first : undefined;
}

/** The one that `describeEvidence` names, if any. */
export function tablesInEvidence(evidence: LagEvidence | undefined): TableName[] | undefined {
  const busiest = evidence && busiestOf(evidence);
  return busiest && [bareName(busiest)];
}

/** Sentences for a finding. It is read in alerts too, far from any browser that knows the reader's time zone. */
export function describeEvidence(evidence: LagEvidence | undefined): string[] {
  if (!evidence) return [];
  const { sinceMs, timeMs, bottleneck, changes } = evidence;
  const since = `since ${formatTime(sinceMs, 'minute', 'UTC')} UTC`;
  const sentences: string[] = [];
  if (bottleneck && bottleneck !== 'idle') {
    const share = formatShare(timeMs[bottleneck], measuredMs(timeMs));
    sentences.push(`The pipeline has spent ${share} of its time ${BOTTLENECKS[bottleneck].doing} ${since}.`);
  }
  const busiest = busiestOf(evidence);
  if (busiest) {
    const share = formatShare(totalChanges(busiest), totalChanges(changes), busiest.isLowerBound);
    sentences.push(`${tableLabel(busiest)}: ${busiest.isLowerBound ? 'at least ' : ''}${share} of changes ${since}.`);
  }
  return sentences;
}
