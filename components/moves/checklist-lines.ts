// What each line of the Cutover tab's checklist says.
import { formatLag } from '@/components/status/slot-readings';
import { areStatesPast, countTables, describeCounts } from '@/components/tables/table-counts';
import { describeOutcome } from '@/components/verification/outcome';
import { formatBytes, formatCount, formatCountOf } from '@/lib/model/format';
import type { CutoverChecklist } from '@/lib/model/moves/api';
import type { StateLabel } from '@/lib/model/state-labels';
import type { PipelineState } from '@/lib/model/states';

export const VERDICT_LABELS = {
  ready: { label: 'Ready', tone: 'ok', explanation: 'Nothing is left to do here.' },
  waiting: {
    label: 'Waiting',
    tone: 'info',
    passing: true,
    explanation: 'This needs nothing from you. A cutover waits for it before it stops any writes.',
  },
  warning: { label: 'Warning', tone: 'warning', explanation: 'This does not keep a cutover from starting.' },
  blocked: { label: 'Blocked', tone: 'danger', explanation: 'There can be no cutover until you have cured this.' },
  unknown: { label: 'Unknown', tone: 'neutral', explanation: 'This is not being measured now.' },
} satisfies Record<string, StateLabel>;

export interface Line {
  verdict: keyof typeof VERDICT_LABELS;
  fact: string;
  cure?: string;
}

const HALTS: Partial<Record<PipelineState, string>> = {
  stopped: 'Start the pipeline.',
  failed: 'The pipeline is failing. The notice above gives the cause.',
  unknown: 'The pipeline is not reporting.',
};

export function tablesLine({ tableCounts: counts }: CutoverChecklist, state: PipelineState): Line {
  if (areStatesPast(state)) return { verdict: 'blocked', fact: 'No table is replicating now', cure: HALTS[state] };
  const total = countTables(counts);
  if (total === 0) return { verdict: 'waiting', fact: 'No tables yet' };
  if (counts.live === total) {
    return { verdict: 'ready', fact: total === 1 ? 'The table is Live' : `All ${formatCount(total)} tables are Live` };
  }
  const fact = describeCounts(counts);
  if (counts.error > 0) return { verdict: 'blocked', fact, cure: 'Cure each table’s error, or restart the table.' };
  if (counts.paused > 0) return { verdict: 'blocked', fact, cure: 'Resume the paused tables.' };
  return { verdict: 'waiting', fact };
}

/** A busy source is hardly ever caught up to the byte, and this much drains at once. */
const HARMLESS_LAG_MS = 5000;

export function lagLine({ caughtUp, lagMs, waitingToSyncBytes: bytes }: CutoverChecklist, state: PipelineState): Line {
  if (bytes === null) return { verdict: 'unknown', fact: 'The slot has not been made yet, or cannot be read' };
  const fact = caughtUp
    ? 'Caught up'
    : `${formatBytes(bytes)} waiting to sync${lagMs ? `, ${formatLag(lagMs)} behind` : ''}`;
  if (areStatesPast(state)) return { verdict: 'warning', fact, cure: 'New changes wait until the pipeline runs.' };
  if (caughtUp || (lagMs !== null && lagMs < HARMLESS_LAG_MS)) return { verdict: 'ready', fact };
  return { verdict: 'waiting', fact, cure: 'If it does not shrink, the Overview tab says why.' };
}

export function verificationLine({ verification }: CutoverChecklist): Line {
  if (!verification) {
    return {
      verdict: 'warning',
      fact: 'Nothing has been verified',
      cure: 'Verify data compares every row on both sides, while writes go on.',
    };
  }
  const fact = describeOutcome(verification);
  const { different, skipped, equal } = verification.counts;
  if (different > 0) return { verdict: 'warning', fact, cure: 'Repair the tables that differ, and verify again.' };
  if (skipped > 0 || equal === 0) return { verdict: 'warning', fact, cure: 'Verify again once every table is Live.' };
  return { verdict: 'ready', fact };
}

export function schemaLine({ schema }: CutoverChecklist, state: PipelineState): Line {
  if (!schema) return { verdict: areStatesPast(state) ? 'unknown' : 'waiting', fact: 'Not compared yet' };
  const { blocked, building, waiting, at_cutover: atCutover } = schema.counts;
  const of = (count: number): string => `${formatCount(count)} of ${formatCountOf(schema.objectCount, 'object')}`;
  if (blocked > 0) {
    const fact = `The schemas differ in ${formatCountOf(blocked, 'object')}`;
    return {
      verdict: 'blocked',
      fact,
      cure: 'Tailrace cannot make them equal by itself. Cure each cause, and it goes on.',
    };
  }
  const pending = building + waiting;
  const fact =
    pending > 0
      ? `${formatCountOf(pending, 'object')} still to be carried over`
      : atCutover > 0
        ? `${of(atCutover)} left for the cutover`
        : `The new database has ${schema.objectCount === 1 ? 'the one object' : `all ${formatCountOf(schema.objectCount, 'object')}`} of the source`;
  if (areStatesPast(state))
    return { verdict: 'unknown', fact, cure: 'The schemas are compared only while the pipeline runs.' };
  return { verdict: pending > 0 ? 'waiting' : 'ready', fact };
}

export function leftBehindLine({ leftBehind }: CutoverChecklist): Line {
  if (!leftBehind) return { verdict: 'unknown', fact: 'The source has not been read' };
  if (leftBehind.length === 0) return { verdict: 'ready', fact: 'Nothing was found that the move leaves behind' };
  if (leftBehind.some(({ severity }) => severity === 'blocking')) {
    return { verdict: 'blocked', fact: 'The new database would have incomplete tables' };
  }
  return { verdict: 'warning', fact: 'Some of the source will be left behind' };
}

/** Null when a cutover can start. One that the server accepts would still fail on a line that is blocked. */
export function whyNotReady(checklist: CutoverChecklist, state: PipelineState): string | null {
  const { refusal } = checklist;
  if (refusal) return `${refusal.message} ${refusal.hint ?? ''}`.trim();
  const blocked = [schemaLine(checklist, state), leftBehindLine(checklist)].find(
    ({ verdict }) => verdict === 'blocked',
  );
  return blocked ? `${blocked.fact}, which blocks the cutover.` : null;
}

/** What the operator accepts by starting a cutover now. */
export function listWarnings(checklist: CutoverChecklist): string[] {
  const { verdict, fact } = verificationLine(checklist);
  const unverified = checklist.verification ? `In the last verification: ${fact}.` : `${fact}.`;
  return [
    ...(verdict === 'warning' ? [unverified] : []),
    ...(checklist.leftBehind ?? []).map(({ message }) => message),
  ];
}
