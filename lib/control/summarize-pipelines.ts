import type { PipelineCascade, PipelineSummary, Slot } from '@/lib/model/api/pipeline';
import { findPipelineTrouble } from '@/lib/model/findings';
import { bucketStartMs } from '@/lib/model/history-ranges';
import { derivePipelineError, derivePipelineState, deriveTableState } from '@/lib/model/pipeline-state';
import { mainSlotName, slotPrefix } from '@/lib/model/slot-names';
import { TABLE_STATES, type PipelineState, type TableState } from '@/lib/model/states';
import { positionAt } from '@/lib/model/wal-trail';
import { selectSparklines } from '@/lib/store/history';
import { groupTables, type TableGroup } from '@/lib/store/pipeline-tables';
import type { PipelineRecord } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { observedSlot, slotFacts, type SourceObservation } from './observe-sources';

const SPARKLINE = { stepMs: 15_000, count: 60 };
/** How much older than its arrival in the store a process's report can be. */
const REPORT_DELAY_MS = 1500;

export function stateOf(pipeline: PipelineRecord): PipelineState {
  return derivePipelineState(pipeline, pipeline.observed, pipeline.nowMs);
}

function mainSlot({ id, observed }: PipelineRecord, observation: SourceObservation): Slot {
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
  if (destination.type !== 'duckdb' || !observed.cascade) return null;
  const { answeredRequest, ...cascade } = observed.cascade;
  return { ...cascade, isRequested: answeredRequest < cascadeRequest };
}

function sum(groups: TableGroup[]): number {
  return groups.reduce((total, { count }) => total + count, 0);
}

function summarize(
  pipeline: PipelineRecord,
  observation: SourceObservation,
  groups: TableGroup[],
): Omit<PipelineSummary, 'lagSparkline'> {
  const { id, name, sourceId, publication, destination, settings, isSample } = pipeline;
  const state = stateOf(pipeline);
  const error = derivePipelineError(state, pipeline.observed);
  const slot = mainSlot(pipeline, observation);
  const inState = (wanted: TableState): TableGroup[] =>
    groups.filter((group) => deriveTableState(state, group) === wanted);
  const failed = inState('error');
  const findings = findPipelineTrouble({
    pipelineId: id,
    sourceId,
    state,
    error,
    sourceError: observation.error,
    mainSlot: slotFacts(observation, slot, 'main'),
    tableSyncSlots: (observation.reading?.slots ?? [])
      .filter((other) => other.name.startsWith(slotPrefix(id)) && other.name !== slot.name)
      .map((other) => slotFacts(observation, observedSlot(observation, other.name, null), 'table_sync')),
    cascade: cascadeOf(pipeline),
    differentTables: {
      count: groups.reduce((total, { differentCount }) => total + differentCount, 0),
      firstLabels: groups.flatMap(({ differentLabels }) => differentLabels).sort(),
      areBeingCopied: groups.every(
        (group) => !group.differentCount || group.restartPending || group.phase === 'backfilling',
      ),
    },
    failedTables: {
      count: sum(failed),
      firstLabels: failed.flatMap(({ labels }) => labels).sort(),
      hasEndedIntake: failed.some(({ hasEndedIntake }) => hasEndedIntake),
    },
  });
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
    caughtUp: isCaughtUp(pipeline, slot, observation),
    cascade: cascadeOf(pipeline),
    findings,
    tableCounts: Object.fromEntries(TABLE_STATES.map((one) => [one, sum(inState(one))])) as Record<TableState, number>,
    isSample,
    createdAt: pipeline.createdAt.toISOString(),
    observedAt: new Date(pipeline.nowMs).toISOString(),
  };
}

/** The same two queries, however many pipelines there are. */
export async function summarizePipelines(
  store: Store,
  pipelines: PipelineRecord[],
  observations: SourceObservation[],
): Promise<PipelineSummary[]> {
  const fromMs = bucketStartMs(Date.now(), SPARKLINE.stepMs) - SPARKLINE.stepMs * (SPARKLINE.count - 1);
  const slots = pipelines.map(({ id, sourceId }) => ({ sourceId, slotName: mainSlotName(id) }));
  const [groups, sparklines] = await Promise.all([
    groupTables(
      store.db,
      pipelines.map(({ id }) => id),
    ),
    selectSparklines(store.db, slots, { ...SPARKLINE, fromMs }),
  ]);
  return pipelines.flatMap((pipeline) => {
    const observation = observations.find(({ source }) => source.id === pipeline.sourceId);
    if (!observation) return [];
    const own = groups.filter(({ pipelineId }) => pipelineId === pipeline.id);
    return { ...summarize(pipeline, observation, own), lagSparkline: sparklines.get(mainSlotName(pipeline.id)) ?? [] };
  });
}
