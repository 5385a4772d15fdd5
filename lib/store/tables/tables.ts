import { and, count, eq, getTableColumns, sql, type SQL } from 'drizzle-orm';
import type { TableQuery } from '@/lib/model/api/queries';
import {
  deriveTableState,
  EVERY_TABLE_FACTS,
  isCopyComing,
  TABLE_STATE_ORDER,
  type TableFacts,
} from '@/lib/model/pipelines/pipeline-state';
import type { PipelineState } from '@/lib/model/states';
import type { TableName } from '@/lib/model/tables/table-name';
import { containsText } from '../contains-text';
import { pipelineStatus, pipelineTables } from '../schema/observed';
import { pipelines, tableWishes } from '../schema/wanted';
import type { Queries } from '../store';
import { wakeRunners } from '../wake-runners';
import {
  BY_NAME,
  FACTS,
  ITS_PIPELINE,
  ITS_STATUS,
  ITS_WISH,
  LABELS,
  PENDING_METHOD,
  RESTART_GENERATION,
  WANTED_GENERATION,
} from './facts';
import { tallyTables } from './tallies';

export type ListedTable = Omit<typeof pipelineTables.$inferSelect, 'sortKey'> &
  TableFacts & { wantedGeneration: number; restartGeneration: number; pendingMethod: 'copy' | 'repair' | null };

export interface PublishedTable extends TableName {
  oid: number;
  sizeBytes: number | null;
}

const FACT_NAMES = Object.keys(FACTS) as (keyof TableFacts)[];

function select(
  db: Queries,
  condition: SQL | undefined,
  order: SQL,
  { offset = 0, limit = Number.MAX_SAFE_INTEGER }: TableQuery = {},
): Promise<ListedTable[]> {
  const { sortKey, ...columns } = getTableColumns(pipelineTables);
  return db
    .select({
      ...columns,
      ...FACTS,
      wantedGeneration: WANTED_GENERATION,
      restartGeneration: RESTART_GENERATION,
      pendingMethod: PENDING_METHOD,
    })
    .from(pipelineTables)
    .innerJoin(pipelines, ITS_PIPELINE)
    .innerJoin(pipelineStatus, ITS_STATUS)
    .leftJoin(tableWishes, ITS_WISH)
    .where(condition)
    .orderBy(order)
    .offset(offset)
    .limit(limit);
}

/** By name. */
export function selectTables(db: Queries, pipelineId: string): Promise<ListedTable[]> {
  return select(db, eq(pipelineTables.pipelineId, pipelineId), BY_NAME);
}

export async function findTable(db: Queries, pipelineId: string, table: TableName): Promise<ListedTable | undefined> {
  const isNamed = and(eq(pipelineTables.schema, table.schema), eq(pipelineTables.name, table.name));
  return (await select(db, and(eq(pipelineTables.pipelineId, pipelineId), isNamed), BY_NAME))[0];
}

/** A table's place in `TABLE_STATE_ORDER`. It is looked up, so that `deriveTableState` needs no twin in SQL. */
export function stateRank(pipelineState: PipelineState): SQL {
  const ranks = EVERY_TABLE_FACTS.map((facts) => [
    FACT_NAMES.map((name) => facts[name]).join(),
    TABLE_STATE_ORDER.indexOf(deriveTableState(pipelineState, facts)),
  ]);
  const key = sql.join(
    FACT_NAMES.map((name) => sql`(${FACTS[name]})::text`),
    sql` || ',' || `,
  );
  return sql`(${JSON.stringify(Object.fromEntries(ranks))}::jsonb -> (${key}))::int`;
}

/** Those needing attention first. */
export async function selectTablePage(
  db: Queries,
  pipelineId: string,
  pipelineState: PipelineState,
  query: TableQuery,
): Promise<{ records: ListedTable[]; total: number }> {
  const [rank, search] = [stateRank(pipelineState), query.search?.trim()];
  const matches = and(
    eq(pipelineTables.pipelineId, pipelineId),
    query.state && eq(rank, TABLE_STATE_ORDER.indexOf(query.state)),
    search ? containsText(LABELS, search) : undefined,
  );
  const [records, [matching]] = await Promise.all([
    select(db, matches, sql`${rank}, ${BY_NAME}`, query),
    db
      .select({ total: count() })
      .from(pipelineTables)
      .innerJoin(pipelines, ITS_PIPELINE)
      .innerJoin(pipelineStatus, ITS_STATUS)
      .leftJoin(tableWishes, ITS_WISH)
      .where(matches),
  ]);
  return { records, total: matching?.total ?? 0 };
}

/** Those that were found to differ, and are not on their way to a new copy. */
export async function selectDifferentTables(db: Queries, pipelineId: string): Promise<TableName[]> {
  const different = await select(db, and(eq(pipelineTables.pipelineId, pipelineId), pipelineTables.differs), BY_NAME);
  return different.filter((table) => !isCopyComing(table)).map(({ schema, name }) => ({ schema, name }));
}

function oidsOf(oids: number[]): SQL {
  return sql`(select unnest(${sql.param(oids)}::bigint[]))`;
}

export async function keepOnlyTables(tx: Queries, pipelineId: string, oids: number[]): Promise<void> {
  for (const table of [pipelineTables, tableWishes]) {
    await tx.delete(table).where(and(eq(table.pipelineId, pipelineId), sql`${table.oid} not in ${oidsOf(oids)}`));
  }
}

/** Makes these the pipeline's tables before any process has reported them. The new ones are Queued. */
export async function listTablesAs(tx: Queries, pipelineId: string, tables: PublishedTable[]): Promise<void> {
  const rows = tables.map(({ oid, schema, name, sizeBytes }) => ({ oid, schema, name, sizeBytes }));
  await keepOnlyTables(
    tx,
    pipelineId,
    rows.map(({ oid }) => oid),
  );
  await tx.execute(sql`
    insert into ${pipelineTables} (pipeline_id, oid, schema, name, size_bytes, generation)
    select p.id, t.*, greatest(p.generation, wish.generation)
    from jsonb_to_recordset(${JSON.stringify(rows)}) t (oid bigint, schema text, name text, "sizeBytes" bigint)
    join ${pipelines} p on p.id = ${pipelineId}
    left join ${tableWishes} wish on wish.pipeline_id = p.id and wish.oid = t.oid
    on conflict do nothing`);
  await tallyTables(tx, pipelineId);
}

/** For a pipeline that starts from scratch. Tables that were paused stay so. */
export async function listAsQueued(tx: Queries, pipelineId: string, tables: PublishedTable[]): Promise<void> {
  await tx.delete(pipelineTables).where(eq(pipelineTables.pipelineId, pipelineId));
  await listTablesAs(tx, pipelineId, tables);
}

/** What the wish leaves out stays as it is. */
export async function wishForTables(
  tx: Queries,
  pipelineId: string,
  oids: number[],
  { paused, generation = 0, restartGeneration = 0 }: Partial<typeof tableWishes.$inferSelect>,
): Promise<void> {
  await tx.execute(sql`
    insert into ${tableWishes} as wish (pipeline_id, oid, paused, generation, restart_generation)
    select ${pipelineId}, oid, ${paused ?? false}, ${generation}, ${restartGeneration} from ${oidsOf(oids)} wanted (oid)
    on conflict (pipeline_id, oid)
    do update set paused = coalesce(${paused ?? null}, wish.paused), generation = greatest(wish.generation, excluded.generation),
      restart_generation = greatest(wish.restart_generation, excluded.restart_generation)`);
  await tallyTables(tx, pipelineId);
  await wakeRunners(tx);
}
