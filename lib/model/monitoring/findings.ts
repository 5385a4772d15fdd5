import { lagSecondsOf, type Thresholds } from '../alerts/thresholds';
import type { ClusterAssessment } from '../failover/findings';
import type { Cause, Failure } from '../failure';
import { formatBytes, formatCountOf, formatRoughDuration } from '../format';
import type { PipelineCascade } from '../pipelines/api';
import { nameKinds, FILE_TYPES } from '../pipelines/destinations-api';
import { columnsHeld, type HeldColumns } from '../rules/held-columns';
import type { PipelineState } from '../states';
import { tablesPaused, type PausedTables } from '../tables/paused-tables';
import { listNames } from '../tables/table-list';
import { assessSlot, SLOT_CODES } from './advice/assess-slot';
import { worstAndDangers, worstFirst, type Assessment, type Verdict } from './advice/assessment';
import { publicationBlocksWrites, type BlockingPublication } from './advice/blocking-publication';
import { copyStartingOver, snapshotHeld, type HeldSnapshots, type SomeTables } from './advice/loads';
import { slotLost } from './advice/retention';
import type { SlotFacts } from './advice/slot-facts';
import { childrenUnpublished, type UnpublishedChildren } from './advice/unpublished-children';

// Findings reach support and alerts, so they quote a failure's summary and never its message.

export interface PipelineFacts {
  state: PipelineState;
  error: Failure | null;
  /** Why the source cannot be read. */
  sourceError: Cause | null;
  mainSlot: SlotFacts;
  tableSyncSlots: SlotFacts[];
  failedTables: SomeTables & { hasEndedIntake: boolean; firstCause?: string | null };
  differentTables: SomeTables & { areBeingCopied: boolean };
  tablesStartingOver: SomeTables;
  heldSnapshots: HeldSnapshots;
  /** Its own, if that blocks writes. */
  blockingPublications: BlockingPublication[];
  /** Of its publication. Null if there are none, and absent unless a sampler has looked lately. */
  unpublishedChildren?: UnpublishedChildren | null;
  pausedTables?: PausedTables;
  heldColumns?: HeldColumns;
  cascade?: PipelineCascade | null;
  cluster?: ClusterAssessment;
  isOnStandby?: boolean;
  isSample?: boolean;
}

const PIPELINE_CODES = [
  ...SLOT_CODES,
  'pipeline_failed',
  'table_failed',
  'intake_paused',
  'cascade_stale',
  'data_differs',
  'columns_held',
  'copy_starting_over',
  'snapshot_held',
  'waiting_for_standby',
];

const SLOTS_UNREAD = 'Its slots cannot be read, and may still be retaining WAL.';

export function sourceUnreachable(cause: Cause, feedsPipeline: boolean): Verdict {
  return {
    code: 'source_unreachable',
    severity: feedsPipeline ? 'critical' : 'warning',
    title: 'The source cannot be reached',
    message: `${cause.summary} ${SLOTS_UNREAD}`,
    nextStep: cause.hint ?? "Check the source's connection settings.",
    slot: null,
  };
}

/** So that a list which did not wait for a source is not taken to say that all is well there. */
export const SOURCE_UNANSWERED: Verdict = {
  code: 'source_unreachable',
  severity: 'info',
  title: 'The source has not answered yet',
  message: 'Its slots are Unknown until it does.',
  nextStep: 'Wait a few seconds for its answer, or for the reason why none came.',
  slot: null,
};

/** Only the engine can tell that a slot which looks healthy was replaced. */
function mainSlotLost({ error, mainSlot }: PipelineFacts): Verdict | undefined {
  if (error?.code === 'slot_lost' && !mainSlot.dropped) return { ...slotLost(mainSlot), message: error.summary };
  return mainSlot.slot.status === 'lost' ? slotLost(mainSlot) : undefined;
}

/** Whether the pipeline's failure and the source's silence are one trouble. */
function isOfSource({ error, sourceError }: PipelineFacts): boolean {
  return sourceError !== null && error?.code.startsWith('source_') === true;
}

function pipelineFailed(facts: PipelineFacts): Verdict | undefined {
  const { state, error } = facts;
  const common = { code: 'pipeline_failed', severity: 'critical', slot: null } as const;
  if (state === 'unknown') {
    const message = 'It has not reported for 15 seconds, so it may not be replicating.';
    return {
      ...common,
      title: 'The pipeline is not reporting',
      message,
      nextStep:
        'A runner replaces a process that stays silent for a minute. If this lasts longer, check that a runner is up, and can reach the state store.',
    };
  }
  if (!error || (state === 'failed' && isOfSource(facts))) return undefined;
  const fix = error.hint ?? 'Read its logs, and fix the cause.';
  return {
    ...common,
    title: state === 'stopped' ? 'The pipeline stopped after a failure' : 'The pipeline is failing',
    message: isOfSource(facts) ? `${error.summary} ${SLOTS_UNREAD}` : error.summary,
    nextStep: state === 'stopped' ? `${fix} Then start the pipeline.` : fix,
  };
}

function tablesFailed({ state, failedTables }: PipelineFacts): Verdict | undefined {
  const { count, firstLabels, tables, hasEndedIntake, firstCause } = failedTables;
  if (count === 0) return undefined;
  const when = state === 'running' ? 'meanwhile' : 'once the pipeline is running';
  const which = `${listNames(firstLabels, count)} ${count === 1 ? 'is' : 'are'} not being replicated.`;
  // An alert or an incident is read without the table's own error beside it.
  const why = firstCause && (count === 1 ? firstCause : `${firstLabels[0] ?? ''}: ${firstCause}`);
  return {
    code: 'table_failed',
    severity: hasEndedIntake ? 'critical' : 'warning',
    title: `${formatCountOf(count, 'table')} failed`,
    message: why ? `${which} ${why}` : which,
    tables,
    nextStep: hasEndedIntake
      ? "Fix the cause in each table's error. A table with no retry to come then needs a restart."
      : `Each table's error gives the cause and the fix. Retries go on ${when}.`,
    slot: null,
  };
}

function dataDiffers({
  differentTables: { count, firstLabels, tables, areBeingCopied },
}: PipelineFacts): Verdict | undefined {
  if (count === 0) return undefined;
  return {
    code: 'data_differs',
    severity: 'critical',
    title: `${formatCountOf(count, 'table differs', 'tables differ')} from the source`,
    message: `Verify data found that the destination does not hold what the source publishes in ${listNames(firstLabels, count)}.`,
    tables,
    nextStep: areBeingCopied
      ? 'Wait for the repair or copy, which clears this.'
      : 'Find out whether anything else writes to the destination, then repair the tables that differ.',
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

/** Ingestion goes on while the cascade waits, so the slot shows no lag although readers see old rows. */
function cascadeStale({ state, cascade, mainSlot }: PipelineFacts, limits: Thresholds): Verdict | undefined {
  const isStopped = state === 'stopped';
  const since = isStopped ? cascade?.oldestStagedAt : cascade?.waitingSince;
  const ageMs = since ? mainSlot.nowMs - Date.parse(since) : 0;
  if (state === 'unknown' || ageMs < limits.lagSeconds * 1000) return undefined;
  const cause = isStopped ? 'The pipeline was stopped before they could be merged.' : (cascade?.waiting ?? '');
  return {
    code: 'cascade_stale',
    severity: isStopped ? 'info' : 'warning',
    title: `The ${nameKinds(FILE_TYPES)} file is out of date`,
    message:
      `Staged changes have been waiting for ${formatRoughDuration(ageMs)}, so the file does not have them. ${cause}`.trim(),
    nextStep: isStopped
      ? 'Start the pipeline, which merges them.'
      : 'Close the program that has the file open, or let Verify data finish. The cascade then catches up by itself.',
    slot: null,
  };
}

/** Table-sync slots suffer with the main one and with each other, so only a worse one is news. */
function assessSlots(facts: PipelineFacts, limits: Thresholds, isHeldUp: boolean): Assessment {
  const lagSeconds = lagSecondsOf(limits, facts.isSample);
  const slots = [
    assessSlot(facts.mainSlot, { ...limits, lagSeconds }, isHeldUp ? ['lag_growing', 'stalled'] : []),
    ...facts.tableSyncSlots.map((slot) => assessSlot(slot, limits)),
  ];
  const isDropped = (name: string | null): boolean =>
    facts.tableSyncSlots.some(({ dropped }) => dropped?.slot === name);
  const verdicts = worstFirst(slots.flatMap((slot) => slot.verdicts)).filter(
    // A failed table's error says so if its slot was lost, but the engine does not know of the WAL budget.
    ({ code, severity, slot }) =>
      !(code === 'slot_lost' && facts.failedTables.count > 0 && !isDropped(slot)) && !(isHeldUp && severity === 'info'),
  );
  // A lost slot can stand for as long as its table is paused, and must not hide that another is about to follow.
  const isLoss = ({ code }: Verdict): boolean => code === 'slot_lost';
  return {
    verdicts: worstFirst([verdicts.find(isLoss), ...worstAndDangers(verdicts.filter((one) => !isLoss(one)))]),
    openCodes: slots.flatMap(({ openCodes }) => openCodes),
  };
}

export function assessPipeline(facts: PipelineFacts, limits: Thresholds): Assessment {
  const { state, sourceError } = facts;
  // One that gave up needs starting too, so its own finding speaks for both.
  const hasGivenUp = state === 'stopped' && isOfSource(facts);
  const ofSource = [
    sourceError && !hasGivenUp ? sourceUnreachable(sourceError, state !== 'stopped') : undefined,
    publicationBlocksWrites(facts.blockingPublications),
    childrenUnpublished(facts.unpublishedChildren),
    ...(facts.cluster?.verdicts ?? []),
  ];
  const unchecked = [
    ...(facts.unpublishedChildren === undefined ? ['children_unpublished'] : []),
    ...(facts.cluster?.openCodes ?? []),
  ];
  const allOpen = [...PIPELINE_CODES, ...unchecked];
  if (facts.isOnStandby) return { verdicts: worstFirst([...ofSource, facts.cluster?.hindrance]), openCodes: allOpen };
  const lost = mainSlotLost(facts);
  if (lost) {
    // Whatever kept the pipeline from reading its slot will keep it from making a new one too.
    const cause = facts.mainSlot.dropped && facts.error?.code !== 'slot_lost' ? pipelineFailed(facts) : undefined;
    return { verdicts: worstFirst([...ofSource, lost, cause]), openCodes: allOpen };
  }
  const hindrances = worstFirst([pipelineFailed(facts), intakePaused(facts), facts.cluster?.hindrance]);
  const slots = assessSlots(facts, limits, hindrances.length > 0);
  // Between two states, nothing is known about what the next one brings.
  const isSettled = state === 'running' || state === 'stopped' || state === 'failed';
  return {
    verdicts: worstFirst([
      ...ofSource,
      ...hindrances,
      ...slots.verdicts,
      tablesFailed(facts),
      state === 'running' || state === 'failed' ? copyStartingOver(facts.tablesStartingOver) : undefined,
      state === 'running' ? snapshotHeld(facts.heldSnapshots) : undefined,
      cascadeStale(facts, limits),
      dataDiffers(facts),
      facts.heldColumns && columnsHeld(facts.heldColumns),
      facts.pausedTables && tablesPaused(facts.pausedTables),
    ]),
    openCodes: [
      ...slots.openCodes,
      ...unchecked,
      ...(isSettled ? [] : PIPELINE_CODES.filter((code) => code !== 'held_by_transaction')),
    ],
  };
}
