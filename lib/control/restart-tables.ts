import type { RestartScope } from '@/lib/model/api/pipeline';
import { listTables } from '@/lib/model/table-list';
import type { TableName } from '@/lib/model/table-name';
import { recordActivity } from '@/lib/store/activity';
import { selectTables, wishForTables, type TableRecord } from '@/lib/store/pipeline-tables';
import { changePipeline, nextGeneration, wantNewProcess, type PipelineRecord } from '@/lib/store/pipelines';
import type { Store } from '@/lib/store/store';
import { chooseTables } from './choose-tables';
import { conflict } from './control-error';
import { withPipeline } from './with-pipeline';

const REPEAT_WITHIN_MS = 5000;

/** Whether an earlier request already gives the table the new copy that this one asks for. */
function isRestarting(table: TableRecord, nowMs: number): boolean {
  const hasJustBegun =
    nowMs - table.wantedGeneration < REPEAT_WITHIN_MS && ['queued', 'copying'].includes(table.reported);
  return (table.restartPending || hasJustBegun) && !table.pauseWanted;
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
    const isRepeat = pipeline.wanted === 'running' && chosen.every((table) => isRestarting(table, pipeline.nowMs));
    if (chosen.length === 0 || isRepeat) return answer;
    const highest = records.reduce((most, table) => Math.max(most, table.generation, table.wantedGeneration), 0);
    const generation = nextGeneration(highest, pipeline.nowMs);
    const isAll = request.scope === 'all';
    if (isAll) await changePipeline(tx, id, { generation });
    const oids = chosen.filter(({ pauseWanted }) => !isAll || pauseWanted).map(({ oid }) => oid);
    await wishForTables(tx, id, oids, { paused: false, generation });
    await wantNewProcess(tx, pipeline, 'restart');
    await recordActivity(tx, id, {
      actor,
      kind: 'restart',
      summary: `Restarted ${isAll ? 'all tables' : listTables(chosen)}.`,
    });
    return answer;
  });
}
