// A restart copies tables again, and a repair writes only their rows that differ. Both are asked for in the same way.
import type { RestartScope } from '@/lib/model/pipelines/api';
import { listTables } from '@/lib/model/tables/table-list';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import {
  changePipeline,
  isAtWork,
  nextGeneration,
  wantNewProcess,
  type PipelineRecord,
} from '@/lib/store/pipelines/pipelines';
import type { Store } from '@/lib/store/store';
import { selectTables, wishForTables, type ListedTable } from '@/lib/store/tables/tables';
import { nothingChanged, recordPipelineChange } from '../audit/record-change';
import { conflict } from '../control-error';
import { refuseDuringCutover } from '../moves/refusals';
import { withPipeline } from '../pipelines/with-pipeline';
import { refuseUncomparable } from '../verification/refuse-uncomparable';
import { chooseTables, staysPaused } from './choose-tables';

const REPEAT_WITHIN_MS = 5000;

const WORDS = {
  restart: { deed: 'Restarted', refused: 'restart', onResuming: 'copied' },
  repair: { deed: 'Asked for a repair of', refused: 'be repaired', onResuming: 'repaired' },
};
type RequestKind = keyof typeof WORDS;

/** What to store for a request that comes after every one that these tables have had. */
export function newRequest(
  kind: RequestKind,
  tables: ListedTable[],
  nowMs: number,
): { generation: number; restartGeneration?: number } {
  const highest = tables.reduce((most, table) => Math.max(most, table.generation, table.wantedGeneration), 0);
  const generation = nextGeneration(highest, nowMs);
  return { generation, ...(kind === 'restart' && { restartGeneration: generation }) };
}

/** Whether an earlier request already gives the table what this one asks for. A restart does all that a repair would. */
function isUnderWay(kind: RequestKind, table: ListedTable, request: RestartScope, nowMs: number): boolean {
  const earlier = kind === 'restart' ? table.restartGeneration : table.wantedGeneration;
  const hasJustBegun = nowMs - earlier < REPEAT_WITHIN_MS && ['queued', 'copying', 'paused'].includes(table.reported);
  return (table.generation < earlier || hasJustBegun) && table.pauseWanted === staysPaused(table, request);
}

function describeRequest(kind: RequestKind, chosen: ListedTable[], request: RestartScope): string {
  const { deed, onResuming } = WORDS[kind];
  const summary = `${deed} ${request.scope === 'all' ? 'all tables' : listTables(chosen)}.`;
  const paused = chosen.filter(({ pauseWanted }) => pauseWanted);
  if (paused.length === 0) return summary;
  return paused.some((table) => staysPaused(table, request))
    ? `${summary} That left ${listTables(paused)} paused, to be ${onResuming} on resuming.`
    : `${summary} That resumed ${listTables(paused)}.`;
}

function refuseWhileSlotIsLost(kind: RequestKind, { observed, revision, wanted, settings }: PipelineRecord): void {
  const isBeingMended =
    settings.invalidatedSlotBehavior === 'recreate' || (wanted === 'running' && observed.revision < revision);
  if (observed.failure?.code !== 'slot_lost' || isBeingMended) return;
  throw conflict(
    'slot_lost',
    `Tables cannot ${WORDS[kind].refused} while the main slot is lost.`,
    'Recreate the slot, which repairs or copies every table.',
  );
}

/**
 * Only records the request, so that neither a closed tab nor a crash can lose it. A process that is at work hears of it
 * and goes on with the other tables. A pipeline that is stopped or has failed gets a new one.
 */
function requestForTables(
  kind: RequestKind,
  store: Store,
  id: string,
  request: RestartScope,
): Promise<{ tables: TableName[] }> {
  return withPipeline(store, id, async (tx, pipeline) => {
    refuseDuringCutover(pipeline);
    if (kind === 'repair') refuseUncomparable(pipeline);
    refuseWhileSlotIsLost(kind, pipeline);
    const records = await selectTables(tx, id);
    const chosen = chooseTables(records, request);
    const answer = { tables: chosen.map(({ schema, name }) => ({ schema, name })) };
    const isRepeat = isAtWork(pipeline) && chosen.every((table) => isUnderWay(kind, table, request, pipeline.nowMs));
    if (chosen.length === 0 || isRepeat) {
      nothingChanged();
      return answer;
    }
    const generations = newRequest(kind, records, pipeline.nowMs);
    const isAll = request.scope === 'all';
    if (isAll) await changePipeline(tx, id, generations);
    const oids = isAll ? [] : chosen.map(({ oid }) => oid);
    await wishForTables(tx, id, oids, { ...generations, ...(request.scope === 'tables' && { paused: false }) });
    if (!isAtWork(pipeline)) await wantNewProcess(tx, pipeline, 'restart');
    await recordPipelineChange(tx, pipeline, {
      kind,
      summary: describeRequest(kind, chosen, request),
      after: { scope: request.scope, ...(!isAll && { tables: chosen.map(tableLabel) }) },
    });
    return answer;
  });
}

export const restartTables = requestForTables.bind(null, 'restart');
export const repairTables = requestForTables.bind(null, 'repair');
