import type { Finding, PipelineCascade } from './api/pipeline';
import type { Cause, Failure } from './failure';
import { formatBytes, formatCountOf } from './format';
import { judgeRetention, type SlotFacts, type Verdict } from './slot-findings';
import type { PipelineState, Severity } from './states';
import { listNames } from './table-list';

// Findings reach support and alerts, so they quote a failure's summary and never its message.

export interface PipelineFacts {
  pipelineId: string;
  sourceId: string;
  state: PipelineState;
  error: Failure | null;
  /** Why the source cannot be read. */
  sourceError: Cause | null;
  mainSlot: SlotFacts;
  tableSyncSlots: SlotFacts[];
  failedTables: { count: number; firstLabels: string[]; hasEndedIntake: boolean };
  differentTables: { count: number; firstLabels: string[]; areBeingCopied: boolean };
  cascade?: PipelineCascade | null;
}

const SEVERITY_RANK: Record<Severity, number> = { critical: 0, warning: 1, info: 2 };

export function worstFirst<One extends { severity: Severity }>(findings: One[]): One[] {
  return findings.toSorted((a, b) => SEVERITY_RANK[a.severity] - SEVERITY_RANK[b.severity]);
}

export function sourceUnreachable(cause: Cause, feedsPipeline: boolean): Verdict {
  return {
    code: 'source_unreachable',
    severity: feedsPipeline ? 'critical' : 'warning',
    title: 'The source cannot be reached',
    message: `${cause.summary} Its slots cannot be read, and may still be retaining WAL.`,
    nextStep: cause.hint ?? "Check the source's connection settings.",
    slot: null,
  };
}

function slotLost({ error, mainSlot: { slot } }: PipelineFacts): Verdict | undefined {
  const reported = error?.code === 'slot_lost' ? error : null;
  if (!reported && slot.status !== 'lost') return undefined;
  return {
    code: 'slot_lost',
    severity: 'critical',
    title: 'The replication slot is lost',
    message:
      reported?.summary ??
      `The source no longer has the WAL that ${slot.name} needs, so replication cannot continue from it.`,
    nextStep: 'Recreate the slot, which replaces every destination table with a new copy.',
    slot: slot.name,
  };
}

function pipelineFailed({ state, error, sourceError }: PipelineFacts): Verdict | undefined {
  const common = { code: 'pipeline_failed', severity: 'critical', slot: null } as const;
  if (state === 'unknown') {
    const message = 'No runner has reported on it for 15 seconds, so it may not be replicating.';
    return {
      ...common,
      title: 'The pipeline is not reporting',
      message,
      nextStep: 'Check that a runner is up, and can reach the state store.',
    };
  }
  if (!error || (sourceError && state === 'failed' && error.code.startsWith('source_'))) return undefined;
  return {
    ...common,
    title: state === 'stopped' ? 'The pipeline stopped after a failure' : 'The pipeline is failing',
    message: error.summary,
    nextStep: error.hint ?? 'Read its logs, fix the cause, and restart it.',
  };
}

function tablesFailed({ failedTables: { count, firstLabels, hasEndedIntake } }: PipelineFacts): Verdict | undefined {
  if (count === 0) return undefined;
  return {
    code: 'table_failed',
    severity: hasEndedIntake ? 'critical' : 'warning',
    title: `${formatCountOf(count, 'table')} failed`,
    message: `${listNames(firstLabels, count)} ${count === 1 ? 'is' : 'are'} not being replicated.`,
    nextStep: hasEndedIntake
      ? "Fix the cause in each table's error. A table with no retry to come then needs a restart."
      : "Fix the cause in the table's error, and it catches up at its next retry.",
    slot: null,
  };
}

function dataDiffers({ differentTables: { count, firstLabels, areBeingCopied } }: PipelineFacts): Verdict | undefined {
  if (count === 0) return undefined;
  return {
    code: 'data_differs',
    severity: 'critical',
    title: `${formatCountOf(count, 'table differs', 'tables differ')} from the source`,
    message: `Verify data found that the destination does not hold what the source publishes in ${listNames(firstLabels, count)}.`,
    nextStep: areBeingCopied
      ? 'Wait for the new copy, which clears this.'
      : 'Find out whether anything else writes to the destination, then restart the tables that differ.',
    slot: null,
  };
}

function intakePaused({ state, cascade }: PipelineFacts): Verdict | undefined {
  if (state !== 'running' || !cascade?.isIntakePaused || !cascade.waiting) return undefined;
  return {
    code: 'intake_paused',
    severity: 'warning',
    title: 'Intake is paused',
    message: `Staged changes have reached their limit of ${formatBytes(cascade.limitBytes)}, so the source keeps WAL instead. ${cascade.waiting}`,
    nextStep: 'Let the cascade have the file, or raise the limit on staged changes in Edit pipeline.',
    slot: null,
  };
}

/** Table-sync slots suffer with the main one and with each other, so only a worse one is news. */
function worstRetention({ mainSlot, tableSyncSlots }: PipelineFacts): Verdict | undefined {
  return worstFirst([mainSlot, ...tableSyncSlots].flatMap((slot) => judgeRetention(slot) ?? []))[0];
}

/** One finding for each cause, worst first. */
export function findPipelineTrouble(facts: PipelineFacts): Finding[] {
  const { pipelineId, sourceId, state, sourceError } = facts;
  const lost = slotLost(facts);
  const verdicts = [
    sourceError ? sourceUnreachable(sourceError, state !== 'stopped') : undefined,
    ...(lost
      ? [lost]
      : [pipelineFailed(facts), worstRetention(facts), tablesFailed(facts), intakePaused(facts), dataDiffers(facts)]),
  ];
  return worstFirst(verdicts.flatMap((verdict) => (verdict ? [{ ...verdict, pipelineId, sourceId }] : [])));
}
