import type { PipelineTable } from '@/lib/model/api/pipeline';
import { deriveTableState, TABLE_STATE_ORDER } from '@/lib/model/pipeline-state';
import { copyRemainingMs } from '@/lib/model/restart-estimate';
import { isInInitialSync } from '@/lib/model/settings';
import type { TableRecord } from '@/lib/store/pipeline-tables';
import type { PipelineObservation } from './observe-pipeline';
import { observedSlot } from './observe-sources';
import { stateOf } from './summarize-pipelines';

/** Those needing attention first, and otherwise in the order given. */
export function describeTables(
  { pipeline, observation }: PipelineObservation,
  records: TableRecord[],
): PipelineTable[] {
  const pipelineState = stateOf(pipeline);
  const isAtWork = pipelineState === 'running';
  const tables = records.map((record): PipelineTable => {
    const { schema, name, inserts, updates, deletes, sizeBytes, copy } = record;
    const state = deriveTableState(pipelineState, record);
    const slot = record.slot && observedSlot(observation, record.slot.name, record.slot.checkedInAt);
    const isSlotGone = observation.reading !== null && slot?.connected === null;
    return {
      schema,
      name,
      state,
      error: record.restartPending ? null : record.failure,
      slot: isSlotGone ? null : slot,
      copy:
        copy && (state === 'copying' || state === 'copied')
          ? { ...copy, remainingMs: isAtWork && state === 'copying' ? copyRemainingMs(copy, pipeline.nowMs) : null }
          : null,
      needsCopy: record.restartPending || record.phase === 'backfilling' || slot?.status === 'lost',
      inserts,
      updates,
      deletes,
      lastChangeAt: record.lastChangeAt?.toISOString() ?? null,
      sizeBytes,
      inInitialSync: isInInitialSync(pipeline.settings.initialSync, record),
    };
  });
  return tables.sort((a, b) => TABLE_STATE_ORDER.indexOf(a.state) - TABLE_STATE_ORDER.indexOf(b.state));
}
