import { assessCluster } from '@/lib/model/failover/findings';
import type { Failure } from '@/lib/model/failure';
import { combine, type Assessment } from '@/lib/model/monitoring/advice/assessment';
import { LONGEST_SNAPSHOT_MS, type HeldSnapshots, type SomeTables } from '@/lib/model/monitoring/advice/loads';
import type { SlotFacts } from '@/lib/model/monitoring/advice/slot-facts';
import { assessPipeline, type PipelineFacts } from '@/lib/model/monitoring/findings';
import { unknownSlot } from '@/lib/model/monitoring/slot-metrics';
import { positionAt } from '@/lib/model/monitoring/wal-trail';
import { assessCutover } from '@/lib/model/moves/findings';
import type { PipelineCascade, PipelineSummary, Slot } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import {
  derivePipelineError,
  derivePipelineState,
  deriveTableState,
  isCopyComing,
} from '@/lib/model/pipelines/pipeline-state';
import { mainSlotName, slotPrefix } from '@/lib/model/pipelines/slot-names';
import { TABLE_STATES, type PipelineState, type TableState } from '@/lib/model/states';
import { namedAmong } from '@/lib/model/tables/table-list';
import { compareNames, tableLabel } from '@/lib/model/tables/table-name';
import { dropAsFailure } from '@/lib/model/wal-budget/dropped-slot';
import { measureUse } from '@/lib/model/wal-budget/use';
import { selectSparklines } from '@/lib/store/monitoring/history';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { tableGroupsOf, type TableGroup } from '@/lib/store/tables/tallies';
import { assessPipelineSource } from '../monitoring/judge-source';
import { observedSlot, slotFacts, type SourceObservation } from '../monitoring/observe-sources';
import { describeCutover } from '../moves/describe-cutover';
import { budgetedSlot, budgetedSlotFacts, budgetOf, dropOf } from '../wal-budget/budget-of';

/** How much older than its arrival in the store a process's report can be. */
const REPORT_DELAY_MS = 1500;

export function stateOf(pipeline: PipelineRecord): PipelineState {
  return derivePipelineState(pipeline, pipeline.observed, pipeline.nowMs);
}

function missingSlot(name: string): Slot {
  return { ...unknownSlot(name), status: 'lost', connected: false };
}

export function mainSlot(pipeline: PipelineRecord, observation: SourceObservation): Slot {
  const [{ id, observed }, { reading }] = [pipeline, observation];
  const name = mainSlotName(id);
  // What a standby has under the slot's name is a copy or a leftover.
  if (reading?.recovery || pipeline.finishedAt) return unknownSlot(name);
  if (dropOf(pipeline, reading, name)) return missingSlot(name);
  const slot = budgetedSlot(pipeline, observation, name, observed.checkedInAt);
  // With a process, a missing slot may be on its way back, and the engine is the one to say.
  const wasDropped =
    !observed.hasProcess && observed.appliedPosition !== null && (reading?.atMs ?? 0) > observed.reportedAt.getTime();
  const isMissed =
    reading !== null && slot.connected === null && (wasDropped || observed.failure?.code === 'slot_lost');
  return isMissed ? missingSlot(name) : slot;
}

function otherSlots(pipeline: PipelineRecord, observation: SourceObservation): SlotFacts[] {
  const { id, observed } = pipeline;
  const isOther = (name: string): boolean => name.startsWith(slotPrefix(id)) && name !== mainSlotName(id);
  const present = (observation.reading?.slots ?? []).filter(
    ({ name }) => isOther(name) && !dropOf(pipeline, observation.reading, name),
  );
  const dropped = observed.droppedSlots.filter(
    ({ slot }) => isOther(slot) && dropOf(pipeline, observation.reading, slot),
  );
  return [
    ...present.map(({ name, temporary }) =>
      temporary
        ? slotFacts(observation, observedSlot(observation, name, null), 'temporary')
        : budgetedSlotFacts(pipeline, observation, budgetedSlot(pipeline, observation, name, null), 'table_sync'),
    ),
    ...dropped.map(({ slot }) => budgetedSlotFacts(pipeline, observation, missingSlot(slot), 'table_sync')),
  ];
}

/** A slot that was dropped is the pipeline's error until its recreation is arranged. From then on, what hinders that is. */
function errorOf(
  { settings, slotGeneration }: PipelineRecord,
  { state, error, mainSlot }: PipelineFacts,
): Failure | null {
  const { dropped } = mainSlot;
  if (!dropped || (state !== 'stopped' && state !== 'failed')) return error;
  const isArranged = settings.invalidatedSlotBehavior === 'recreate' || slotGeneration > dropped.atMs;
  return isArranged && error?.code !== 'slot_lost' ? error : dropAsFailure(dropped);
}

function isCaughtUp(pipeline: PipelineRecord, slot: Slot, { memory }: SourceObservation): boolean | null {
  const { appliedPosition, reportedAt, failure } = pipeline.observed;
  if (pipeline.finishedAt) return null;
  if (slot.status === 'lost' || failure?.code === 'slot_lost') return false;
  if (slot.waitingToSyncBytes === null) return null;
  if (slot.waitingToSyncBytes === 0) return true;
  if (!pipeline.writesToSourceServer || stateOf(pipeline) !== 'running') return false;
  // Storing a position there writes more WAL, so the gap never closes.
  const sampled = memory && positionAt(memory.trail, reportedAt.getTime() - REPORT_DELAY_MS);
  return appliedPosition !== null && sampled !== undefined && appliedPosition >= sampled;
}

function cascadeOf({ destination, observed, cascadeRequest }: PipelineRecord): PipelineCascade | null {
  if (!definitionOf(destination).hasCascade || !observed.cascade) return null;
  const { answeredRequest, ...cascade } = observed.cascade;
  return { ...cascade, isRequested: answeredRequest < cascadeRequest };
}

function sum(groups: { count: number }[]): number {
  return groups.reduce((total, { count }) => total + count, 0);
}

function groupsIn(wanted: TableState, state: PipelineState, groups: TableGroup[]): TableGroup[] {
  return groups.filter((group) => deriveTableState(state, group) === wanted);
}

function tablesOf(groups: Pick<TableGroup, 'count' | 'labels' | 'tables'>[]): SomeTables {
  const firstLabels = groups.flatMap(({ labels }) => labels).sort(compareNames);
  const known = groups.flatMap(({ tables = [] }) => tables);
  return { count: sum(groups), firstLabels, tables: namedAmong(known, firstLabels) };
}

/** A snapshot ends with the process that held it, which may have had no chance to say so. */
function heldSnapshots(groups: TableGroup[], nowMs: number): HeldSnapshots {
  const ageOf = ({ snapshotSinceMs }: TableGroup): number => nowMs - (snapshotSinceMs ?? nowMs);
  const held = groups.filter((group) => group.isCurrent && ageOf(group) > LONGEST_SNAPSHOT_MS);
  return { ...tablesOf(held), oldestMs: Math.max(0, ...held.map(ageOf)) };
}

/** A table with an unfinished copy or repair has a slot, and goes on from where it was. */
function keepsNoWal({ restartPending, phase, loadMethod }: TableGroup): boolean {
  return restartPending || (phase === 'backfilling' && !loadMethod);
}

export function pipelineFacts(pipeline: PipelineRecord, observation: SourceObservation): PipelineFacts {
  const { id, publication, observed } = pipeline;
  const { reading } = observation;
  const state = stateOf(pipeline);
  const slot = mainSlot(pipeline, observation);
  const groups = tableGroupsOf(pipeline);
  const failed = groupsIn('error', state, groups);
  const failedTables = tablesOf(failed);
  const paused = groupsIn('paused', state, groups);
  const different = groups.filter(({ differentCount }) => differentCount > 0);
  return {
    state,
    error: derivePipelineError(state, observed),
    sourceError: observation.error,
    mainSlot: {
      ...budgetedSlotFacts(pipeline, observation, slot, 'main'),
      isStopped: state === 'stopped',
      caughtUp: isCaughtUp(pipeline, slot, observation),
    },
    tableSyncSlots: otherSlots(pipeline, observation),
    isSample: pipeline.isSample,
    isOnStandby: Boolean(reading?.recovery),
    cluster: assessCluster(
      { reading, hosts: observation.hosts, trail: observation.memory?.trail ?? null },
      { id, isStopped: state === 'stopped' },
      observation.thresholds,
    ),
    blockingPublications: observation.blockingPublications?.filter(({ name }) => name === publication) ?? [],
    unpublishedChildren:
      observation.unpublishedChildren &&
      (observation.unpublishedChildren.find((one) => one.publication === publication) ?? null),
    pausedTables: {
      count: sum(paused),
      needingCopy: sum(paused.filter((group) => keepsNoWal(group) || dropOf(pipeline, reading, group.slot ?? ''))),
    },
    tablesStartingOver: tablesOf(groups.filter(({ isStartingOver, pauseWanted }) => isStartingOver && !pauseWanted)),
    heldSnapshots: heldSnapshots(groups, pipeline.nowMs),
    cascade: cascadeOf(pipeline),
    heldColumns: {
      ...tablesOf(
        groups.map(({ heldCount: count = 0, heldTables: tables = [] }) => ({
          count,
          labels: tables.map(tableLabel),
          tables,
        })),
      ),
      firstColumns: groups.find(({ heldColumns }) => heldColumns)?.heldColumns ?? [],
    },
    differentTables: {
      ...tablesOf(
        different.map((one) => ({
          count: one.differentCount,
          labels: one.differentLabels,
          tables: one.differentTables,
        })),
      ),
      areBeingCopied: different.every(isCopyComing),
    },
    failedTables: {
      ...failedTables,
      firstCause: failed.find(({ labels }) => labels[0] === failedTables.firstLabels[0])?.cause,
      hasEndedIntake: failed.some(({ hasEndedIntake }) => hasEndedIntake),
    },
  };
}

/** Nothing is replicated by a move that is finished, so only its cutover can still need attention. */
export function assessWithSource(
  pipeline: PipelineRecord,
  observation: SourceObservation,
  facts?: PipelineFacts,
): Assessment {
  const ofCutover = { verdicts: assessCutover(describeCutover(pipeline, observation.source)), openCodes: [] };
  if (pipeline.finishedAt) return ofCutover;
  return combine(
    ofCutover,
    assessPipeline(facts ?? pipelineFacts(pipeline, observation), observation.thresholds),
    assessPipelineSource(observation, pipeline.id),
  );
}

function summarize(pipeline: PipelineRecord, observation: SourceObservation): Omit<PipelineSummary, 'lagSparkline'> {
  const { id, name, sourceId, publication, destination, settings, isSample } = pipeline;
  const [facts, groups] = [pipelineFacts(pipeline, observation), tableGroupsOf(pipeline)];
  const { state } = facts;
  const { slot, caughtUp = null } = facts.mainSlot;
  const { verdicts } = assessWithSource(pipeline, observation, facts);
  const findings = verdicts.map((verdict) => ({ ...verdict, pipelineId: id, sourceId }));
  const inState = (wanted: TableState): TableGroup[] => groupsIn(wanted, state, groups);
  return {
    id,
    name,
    purpose: pipeline.purpose,
    state,
    error: errorOf(pipeline, facts),
    sourceId,
    sourceName: observation.source.name,
    publication,
    destination,
    settings,
    slot,
    walBudget: measureUse(budgetOf(pipeline, observation.reading), [facts.mainSlot, ...facts.tableSyncSlots]),
    idleSlotLimit: observation.reading?.idleSlotLimit ?? null,
    caughtUp,
    cascade: cascadeOf(pipeline),
    locks: state === 'running' || state === 'failed' ? pipeline.observed.locks : [],
    findings,
    tableCounts: Object.fromEntries(TABLE_STATES.map((one) => [one, sum(inState(one))])) as Record<TableState, number>,
    repairingCount: sum(inState('copying').filter(({ loadMethod }) => loadMethod === 'repair')),
    isSample,
    createdAt: pipeline.createdAt.toISOString(),
    observedAt: new Date(pipeline.nowMs).toISOString(),
  };
}

/** One query, however many pipelines there are. */
export async function summarizePipelines(
  store: Store,
  pipelines: PipelineRecord[],
  observations: SourceObservation[],
): Promise<PipelineSummary[]> {
  const slots = pipelines.map(({ id, sourceId }) => ({ sourceId, slotName: mainSlotName(id) }));
  const sparklines = await selectSparklines(store.db, slots);
  return pipelines.flatMap((pipeline) => {
    const observation = observations.find(({ source }) => source.id === pipeline.sourceId);
    if (!observation) return [];
    return { ...summarize(pipeline, observation), lagSparkline: sparklines.get(mainSlotName(pipeline.id)) ?? [] };
  });
}
