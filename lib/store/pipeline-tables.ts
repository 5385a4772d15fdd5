import { and, eq, getTableColumns, inArray, not, sql, type SQL } from 'drizzle-orm';
import type { TableFacts } from '@/lib/model/pipeline-state';
import type { TableName } from '@/lib/model/table-name';
import { pipelineStatus, pipelineTables } from './schema/observed';
import { pipelines, tableWishes } from './schema/wanted';
import type { Queries } from './store';
import { wakeRunners } from './wake-runners';

export type TableRecord = typeof pipelineTables.$inferSelect & TableFacts & { wantedGeneration: number };

/** Tables of one pipeline that are alike in all that decides their state. */
export interface TableGroup extends TableFacts {
  pipelineId: string;
  count: number;
  /** The first few that failed, as `schema.name`. */
  labels: string[];
  hasEndedIntake: boolean;
  differentCount: number;
  differentLabels: string[];
}

export interface PublishedTable extends TableName {
  oid: number;
  sizeBytes: number | null;
}

const WANTED_GENERATION = sql`greatest(${pipelines.generation}, ${tableWishes.generation})`.mapWith(Number);
const FACTS = {
  reported: pipelineTables.state,
  phase: pipelineTables.phase,
  isCurrent: sql<boolean>`${pipelineTables.epoch} = ${pipelineStatus.epoch}`,
  restartPending: sql<boolean>`${pipelineTables.generation} < ${WANTED_GENERATION}`,
  pauseWanted: sql<boolean>`coalesce(${tableWishes.paused}, false)`,
};
const ITS_WISH = and(eq(tableWishes.pipelineId, pipelineTables.pipelineId), eq(tableWishes.oid, pipelineTables.oid));
const LABEL = sql`${pipelineTables.schema} || '.' || ${pipelineTables.name}`;

export async function selectTables(db: Queries, pipelineId: string): Promise<TableRecord[]> {
  return db
    .select({ ...getTableColumns(pipelineTables), ...FACTS, wantedGeneration: WANTED_GENERATION })
    .from(pipelineTables)
    .innerJoin(pipelines, eq(pipelines.id, pipelineTables.pipelineId))
    .innerJoin(pipelineStatus, eq(pipelineStatus.pipelineId, pipelineTables.pipelineId))
    .leftJoin(tableWishes, ITS_WISH)
    .where(eq(pipelineTables.pipelineId, pipelineId))
    .orderBy(pipelineTables.schema, pipelineTables.name);
}

/** Those that were found to differ, and are not on their way to a new copy. */
export async function selectDifferentTables(db: Queries, pipelineId: string): Promise<TableName[]> {
  const { schema, name, differs, phase } = pipelineTables;
  return db
    .select({ schema, name })
    .from(pipelineTables)
    .innerJoin(pipelines, eq(pipelines.id, pipelineTables.pipelineId))
    .leftJoin(tableWishes, ITS_WISH)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), differs, eq(phase, 'streaming'), not(FACTS.restartPending)))
    .orderBy(schema, name);
}

function firstLabels(condition: SQL): SQL<string[]> {
  return sql`coalesce((array_agg(${LABEL} order by ${LABEL}) filter (where ${condition}))[:3], '{}')`;
}

export async function groupTables(db: Queries, pipelineIds: string[]): Promise<TableGroup[]> {
  const failed = sql`${pipelineTables.state} = 'error'`;
  return db
    .select({
      ...FACTS,
      pipelineId: pipelineTables.pipelineId,
      count: sql`count(*)`.mapWith(Number),
      labels: firstLabels(failed),
      differentCount: sql`count(*) filter (where ${pipelineTables.differs})`.mapWith(Number),
      differentLabels: firstLabels(sql`${pipelineTables.differs}`),
      hasEndedIntake: sql<boolean>`count(*) filter (where ${pipelineTables.failure} -> 'nextRetryAt' = 'null') > 0`,
    })
    .from(pipelineTables)
    .innerJoin(pipelines, eq(pipelines.id, pipelineTables.pipelineId))
    .innerJoin(pipelineStatus, eq(pipelineStatus.pipelineId, pipelineTables.pipelineId))
    .leftJoin(tableWishes, ITS_WISH)
    .where(inArray(pipelineTables.pipelineId, pipelineIds))
    .groupBy(pipelineTables.pipelineId, ...Object.values(FACTS));
}

function oidsOf(oids: number[]): SQL {
  return sql`(select unnest(${sql.param(oids)}::bigint[]))`;
}

export async function keepOnlyTables(tx: Queries, pipelineId: string, oids: number[]): Promise<void> {
  for (const table of [pipelineTables, tableWishes]) {
    await tx.delete(table).where(and(eq(table.pipelineId, pipelineId), sql`${table.oid} not in ${oidsOf(oids)}`));
  }
}

/** Lists a publication's tables as Queued, so that they show before any process has reported them. */
export async function listAsQueued(tx: Queries, pipelineId: string, tables: PublishedTable[]): Promise<void> {
  const rows = tables.map(({ oid, schema, name, sizeBytes }) => ({ oid, schema, name, sizeBytes }));
  await tx.delete(pipelineTables).where(eq(pipelineTables.pipelineId, pipelineId));
  await tx.execute(sql`
    insert into ${pipelineTables} (pipeline_id, oid, schema, name, size_bytes, generation)
    select p.id, t.*, p.generation
    from ${pipelines} p, jsonb_to_recordset(${JSON.stringify(rows)}) t (oid bigint, schema text, name text, "sizeBytes" bigint)
    where p.id = ${pipelineId}`);
  await tx.delete(tableWishes).where(eq(tableWishes.pipelineId, pipelineId));
}

export async function wishForTables(
  tx: Queries,
  pipelineId: string,
  oids: number[],
  { paused, generation = 0 }: { paused: boolean; generation?: number },
): Promise<void> {
  await tx.execute(sql`
    insert into ${tableWishes} as wish (pipeline_id, oid, paused, generation)
    select ${pipelineId}, oid, ${paused}, ${generation} from ${oidsOf(oids)} wanted (oid)
    on conflict (pipeline_id, oid)
    do update set paused = excluded.paused, generation = greatest(wish.generation, excluded.generation)`);
  await wakeRunners(tx);
}
