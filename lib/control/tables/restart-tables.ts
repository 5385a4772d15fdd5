import type { RestartScope } from '@/lib/model/pipelines/api';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import { recordActivity } from '@/lib/store/pipelines/activity';
import { changePipeline, nextGeneration, wantNewProcess, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectTables, wishForTables, type ListedTable } from '@/lib/store/tables/tables';
import { conflict } from '../control-error';
import { withPipeline } from '../pipelines/with-pipeline';
import { chooseTables, staysPaused } from './choose-tables';

const REPEAT_WITHIN_MS = 5000;

/** Whether an earlier request already gives the table the new copy that this one asks for. */
function isRestarting(table: ListedTable, request: RestartScope, nowMs: number): boolean {
  const hasJustBegun =
    nowMs - table.wantedGeneration < REPEAT_WITHIN_MS && ['queued', 'copying', 'paused'].includes(table.reported);
  return (table.restartPending || hasJustBegun) && table.pauseWanted === staysPaused(table, request);
}

function describePaused(chosen: ListedTable[], request: RestartScope): string {
  const paused = chosen.filter(({ pauseWanted }) => pauseWanted);
  if (paused.length === 0) return '';
  return paused.some((table) => staysPaused(table, request))
    ? ` That left ${listTables(paused)} paused, to be copied on resuming.`
    : ` That resumed ${listTables(paused)}.`;
}

function refuseWhileSlotIsLost({ observed, revision, wanted, settings }: PipelineRecord): void {
  const isBeingMended =
    settings.invalidatedSlotBehavior === 'recreate' || (wanted === 'running' && observed.revision < revision);
  if (observed.failure?.code !== 'slot_lost' || isBeingMended) return;
  throw conflict(
    'slot_lost',
    'Tables cannot restart while the main slot is lost.',
    'Recreate the slot, which restarts every table.',
  );
}

/** Only records the request, so that neither a closed tab nor a crash can lose it. */
export function restartTables(
  store: Store,
  actor: string,
  id: string,
  request: RestartScope,
): Promise<{ tables: TableName[] }> {
  return withPipeline(store, id, async (tx, pipeline) => {
    refuseWhileSlotIsLost(pipeline);
    const records = await selectTables(tx, id);
    const chosen = chooseTables(records, request);
    const answer = { tables: chosen.map(({ schema, name }) => ({ schema, name })) };
    const isRepeat =
      pipeline.wanted === 'running' && chosen.every((table) => isRestarting(table, request, pipeline.nowMs));
    if (chosen.length === 0 || isRepeat) return answer;
    const highest = records.reduce((most, table) => Math.max(most, table.generation, table.wantedGeneration), 0);
    const generation = nextGeneration(highest, pipeline.nowMs);
    const isAll = request.scope === 'all';
    if (isAll) await changePipeline(tx, id, { generation });
    const oids = isAll ? [] : chosen.map(({ oid }) => oid);
    await wishForTables(tx, id, oids, { generation, ...(request.scope === 'tables' && { paused: false }) });
    await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, {
      actor,
      kind: 'restart',
      summary: `Restarted ${isAll ? 'all tables' : listTables(chosen)}.${describePaused(chosen, request)}`,
    });
    return answer;
  });
}
