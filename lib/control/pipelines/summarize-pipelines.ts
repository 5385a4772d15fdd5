import { LONGEST_SNAPSHOT_MS, type HeldSnapshots, type SomeTables } from '@/lib/model/monitoring/advice/loads';
import { assessPipeline, type PipelineFacts } from '@/lib/model/monitoring/findings';
import { positionAt } from '@/lib/model/monitoring/wal-trail';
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
import { compareNames } from '@/lib/model/tables/table-name';
import { selectSparklines } from '@/lib/store/monitoring/history';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { tableGroupsOf, type TableGroup } from '@/lib/store/tables/tallies';
import { observedSlot, slotFacts, type SourceObservation } from '../monitoring/observe-sources';

/** How much older than its arrival in the store a process's report can be. */
const REPORT_DELAY_MS = 1500;

export function stateOf(pipeline: PipelineRecord): PipelineState {
  return derivePipelineState(pipeline, pipeline.observed, pipeline.nowMs);
}

export function mainSlot({ id, observed }: PipelineRecord, observation: SourceObservation): Slot {
  const slot = observedSlot(observation, mainSlotName(id), observed.checkedInAt);
  const { reading } = observation;
  // With a process, a missing slot may be on its way back, and the engine is the one to say.
  const wasDropped =
    !observed.hasProcess && observed.appliedPosition !== null && (reading?.atMs ?? 0) > observed.reportedAt.getTime();
  const isMissed =
    reading !== null && slot.connected === null && (wasDropped || observed.failure?.code === 'slot_lost');
  return isMissed ? { ...slot, status: 'lost', connected: false } : slot;
}

function isCaughtUp(pipeline: PipelineRecord, slot: Slot, { memory }: SourceObservation): boolean | null {
  const { appliedPosition, reportedAt, failure } = pipeline.observed;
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

function sum(groups: TableGroup[]): number {
  return groups.reduce((total, { count }) => total + count, 0);
}

function groupsIn(wanted: TableState, state: PipelineState, groups: TableGroup[]): TableGroup[] {
  return groups.filter((group) => deriveTableState(state, group) === wanted);
}

function tablesOf(groups: TableGroup[]): SomeTables {
  return { count: sum(groups), firstLabels: groups.flatMap(({ labels }) => labels).sort(compareNames) };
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
  const state = stateOf(pipeline);
  const slot = mainSlot(pipeline, observation);
  const groups = tableGroupsOf(pipeline);
  const failed = groupsIn('error', state, groups);
  const paused = groupsIn('paused', state, groups);
  const different = groups.filter(({ differentCount }) => differentCount > 0);
  return {
    state,
    error: derivePipelineError(state, observed),
    sourceError: observation.error,
    mainSlot: {
      ...slotFacts(observation, slot, 'main'),
      isStopped: state === 'stopped',
      caughtUp: isCaughtUp(pipeline, slot, observation),
    },
    tableSyncSlots: (observation.reading?.slots ?? [])
      .filter(({ name }) => name.startsWith(slotPrefix(id)) && name !== slot.name)
      .map(({ name, temporary }) =>
        slotFacts(observation, observedSlot(observation, name, null), temporary ? 'temporary' : 'table_sync'),
      ),
    blockingPublications: observation.blockingPublications?.filter(({ name }) => name === publication) ?? [],
    unpublishedChildren:
      observation.unpublishedChildren &&
      (observation.unpublishedChildren.find((one) => one.publication === publication) ?? null),
    pausedTables: {
      count: sum(paused),
      needingCopy: sum(paused.filter(keepsNoWal)),
    },
    tablesStartingOver: tablesOf(groups.filter(({ isStartingOver, pauseWanted }) => isStartingOver && !pauseWanted)),
    heldSnapshots: heldSnapshots(groups, pipeline.nowMs),
    cascade: cascadeOf(pipeline),
    differentTables: {
      count: different.reduce((total, { differentCount }) => total + differentCount, 0),
      firstLabels: different.flatMap(({ differentLabels }) => differentLabels).sort(compareNames),
      areBeingCopied: different.every(isCopyComing),
    },
    failedTables: {
      ...tablesOf(failed),
      hasEndedIntake: failed.some(({ hasEndedIntake }) => hasEndedIntake),
    },
  };
}

function summarize(pipeline: PipelineRecord, observation: SourceObservation): Omit<PipelineSummary, 'lagSparkline'> {
  const { id, name, sourceId, publication, destination, settings, isSample } = pipeline;
  const [facts, groups] = [pipelineFacts(pipeline, observation), tableGroupsOf(pipeline)];
  const { state, error } = facts;
  const { slot, caughtUp = null } = facts.mainSlot;
  const { verdicts } = assessPipeline(facts, observation.thresholds);
  const findings = verdicts.map((verdict) => ({ ...verdict, pipelineId: id, sourceId }));
  const inState = (wanted: TableState): TableGroup[] => groupsIn(wanted, state, groups);
  return {
    id,
    name,
    state,
    error,
    sourceId,
    sourceName: observation.source.name,
    publication,
    destination,
    settings,
    slot,
    caughtUp,
    cascade: cascadeOf(pipeline),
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
