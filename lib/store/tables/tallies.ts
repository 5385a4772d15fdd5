import { eq, sql, type SQL } from 'drizzle-orm';
import { TOO_MANY_STARTS } from '@/lib/model/monitoring/advice/loads';
import type { TableFacts } from '@/lib/model/pipelines/pipeline-state';
import type { LoadMethod } from '@/lib/model/tables/load';
import { tableLabel, type TableName } from '@/lib/model/tables/table-name';
import type { PipelineRecord } from '../pipelines/pipelines';
import { pipelineStatus, pipelineTables, type TableTally } from '../schema/observed';
import { pipelines, tableWishes } from '../schema/wanted';
import type { Queries } from '../store';
import { BY_NAME, FACTS, HELD_COLUMNS, ITS_PIPELINE, ITS_WISH } from './facts';

export type TableGroup = TableTally & TableFacts;

export const IS_STARTING_OVER = sql<boolean>`${pipelineTables.loadStarts} >= ${sql.raw(String(TOO_MANY_STARTS))}`;

const OF_LOADS = {
  loadMethod: sql<LoadMethod | null>`${pipelineTables.copy} ->> 'method'`,
  isStartingOver: IS_STARTING_OVER,
  snapshotSinceMs: sql<number | null>`1000 * extract(epoch from ${pipelineTables.snapshotSince})::float8`,
  slot: sql<string | null>`${pipelineTables.slot} ->> 'name'`,
};

function firstTables(condition: SQL): SQL<TableName[]> {
  const named = sql`json_build_object('schema', ${pipelineTables.schema}, 'name', ${pipelineTables.name})`;
  return sql`to_json(coalesce((array_agg(${named} order by ${BY_NAME}) filter (where ${condition}))[:3], '{}'))`;
}

/** Ends every transaction that changes what a `TableTally` holds. Needs the pipeline's lock. */
export async function tallyTables(tx: Queries, pipelineId: string): Promise<void> {
  const { isCurrent, ...facts } = FACTS;
  const alike = { ...facts, ...OF_LOADS, epoch: pipelineTables.epoch };
  const groups = await tx
    .select({
      ...alike,
      count: sql`count(*)`.mapWith(Number),
      tables: firstTables(sql`true`),
      cause: sql<string | null>`(array_agg(${pipelineTables.failure} ->> 'summary' order by ${BY_NAME}))[1]`,
      differentCount: sql`count(*) filter (where ${pipelineTables.differs})`.mapWith(Number),
      differentTables: firstTables(sql`${pipelineTables.differs}`),
      heldCount: sql`count(${HELD_COLUMNS})`.mapWith(Number),
      heldTables: firstTables(sql`${HELD_COLUMNS} is not null`),
      heldColumns: sql<
        string[] | null
      >`(array_agg(${HELD_COLUMNS} order by ${BY_NAME}) filter (where ${HELD_COLUMNS} is not null))[1]`,
    })
    .from(pipelineTables)
    .innerJoin(pipelines, ITS_PIPELINE)
    .leftJoin(tableWishes, ITS_WISH)
    .where(eq(pipelineTables.pipelineId, pipelineId))
    .groupBy(...Object.values(alike));
  const tableTallies = groups.map((group) => ({
    ...group,
    labels: group.tables.map(tableLabel),
    differentLabels: group.differentTables.map(tableLabel),
  }));
  await tx.update(pipelineStatus).set({ tableTallies }).where(eq(pipelineStatus.pipelineId, pipelineId));
}

export function tableGroupsOf({ observed }: PipelineRecord): TableGroup[] {
  return observed.tableTallies.map((tally) => ({ ...tally, isCurrent: tally.epoch === observed.epoch }));
}
