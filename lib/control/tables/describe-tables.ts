import type { PipelineTable } from '@/lib/model/pipelines/api';
import { deriveTableState, TABLE_STATE_ORDER } from '@/lib/model/pipelines/pipeline-state';
import { isInInitialSync } from '@/lib/model/pipelines/settings';
import { progressOf } from '@/lib/model/tables/load-pace';
import type { ListedTable } from '@/lib/store/tables/tables';
import type { PipelineObservation } from '../pipelines/observe-pipeline';
import { mainSlot, stateOf } from '../pipelines/summarize-pipelines';
import { budgetedSlot, dropOf } from '../wal-budget/budget-of';

/** A restart that the engine has yet to take up outweighs any repair. */
export function canBeRepaired({ isRepairable, pendingMethod }: ListedTable): boolean {
  return isRepairable && pendingMethod !== 'copy';
}

/** Those needing attention first, and otherwise in the order given. */
export function describeTables(
  { pipeline, observation }: PipelineObservation,
  records: ListedTable[],
): PipelineTable[] {
  const pipelineState = stateOf(pipeline);
  const isAtWork = pipelineState === 'running';
  const isMainSlotLost = mainSlot(pipeline, observation).status === 'lost';
  const tables = records.map((record): PipelineTable => {
    const { schema, name, inserts, updates, deletes, sizeBytes, startedEmpty, lastRepair, loadStarts } = record;
    const state = deriveTableState(pipelineState, record);
    const slot = record.slot && budgetedSlot(pipeline, observation, record.slot.name, record.slot.checkedInAt);
    const isSlotGone = observation.reading !== null && slot?.connected === null;
    const isDropped = !!slot && !!dropOf(pipeline, observation.reading, slot.name);
    // A running engine reports a missing slot within seconds, and its slots come and go faster than they are read.
    const hasLostPlace =
      isMainSlotLost || isDropped || slot?.status === 'lost' || (isSlotGone && !isAtWork && state === 'paused');
    return {
      schema,
      name,
      state,
      isPaused: record.pauseWanted,
      error: record.restartPending ? null : record.failure,
      slot: isSlotGone ? null : slot,
      // Without the changes that its slot held, a load has to check its rows from the first one again.
      copy: hasLostPlace || (isSlotGone && !isAtWork) ? null : progressOf(record, pipelineState, pipeline.nowMs),
      needsCopy: record.restartPending || record.phase === 'backfilling' || hasLostPlace,
      isRepairable: canBeRepaired(record) && isInInitialSync(pipeline.settings.initialSync, record),
      lastRepair,
      loadStarts,
      snapshotSince: (isAtWork && record.isCurrent ? record.snapshotSince?.toISOString() : null) ?? null,
      inserts,
      updates,
      deletes,
      lastChangeAt: record.lastChangeAt?.toISOString() ?? null,
      sizeBytes,
      inInitialSync: startedEmpty === null ? isInInitialSync(pipeline.settings.initialSync, record) : !startedEmpty,
      ...(record.rules && { rules: record.rules }),
    };
  });
  return tables.sort((a, b) => TABLE_STATE_ORDER.indexOf(a.state) - TABLE_STATE_ORDER.indexOf(b.state));
}
