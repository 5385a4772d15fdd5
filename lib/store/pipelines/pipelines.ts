import { asc, eq, getTableColumns, sql, type SQL } from 'drizzle-orm';
import { CUTOVER_FAILURES } from '@/lib/model/moves/failures';
import { newId } from '../ids';
import { CUTOVER_COLUMNS, failCutover, type CutoverRow } from '../moves/cutovers';
import { cutovers } from '../schema/moves';
import { pipelineStatus } from '../schema/observed';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';
import { wakeRunners } from '../wake-runners';

type PipelineRow = typeof pipelines.$inferSelect;
export type PipelineChange = Partial<PipelineRow>;

/** What is wanted of a pipeline and what was last seen of it. */
export interface PipelineRecord extends Omit<PipelineRow, 'replaceableTables'> {
  observed: typeof pipelineStatus.$inferSelect;
  cutover: CutoverRow | null;
  /** By the store's clock, which also stamps requests and reports. */
  nowMs: number;
}

export const STORE_NOW_MS = sql`floor(extract(epoch from clock_timestamp()) * 1000)`.mapWith(Number);

async function select(db: Queries, condition?: SQL): Promise<PipelineRecord[]> {
  const { replaceableTables, ...columns } = getTableColumns(pipelines);
  return db
    .select({ ...columns, observed: pipelineStatus, cutover: CUTOVER_COLUMNS, nowMs: STORE_NOW_MS })
    .from(pipelines)
    .innerJoin(pipelineStatus, eq(pipelineStatus.pipelineId, pipelines.id))
    .leftJoin(cutovers, eq(cutovers.pipelineId, pipelines.id))
    .where(condition)
    .orderBy(asc(sql`lower(${pipelines.name})`));
}

export async function selectPipelines(db: Queries, sourceId?: string): Promise<PipelineRecord[]> {
  return select(db, sourceId === undefined ? undefined : eq(pipelines.sourceId, sourceId));
}

export async function findPipeline(db: Queries, id: string): Promise<PipelineRecord | undefined> {
  return (await select(db, eq(pipelines.id, id)))[0];
}

/** Every transaction that changes a pipeline, or what belongs to one, begins here. So they take turns. */
export async function lockPipeline(tx: Queries, id: string): Promise<PipelineRecord | undefined> {
  // Read in a statement of its own, whose snapshot holds what the previous holder of the lock wrote.
  await tx.select({ id: pipelines.id }).from(pipelines).where(eq(pipelines.id, id)).for('no key update');
  return findPipeline(tx, id);
}

export async function readReplaceableTables(db: Queries, id: string): Promise<PipelineRow['replaceableTables']> {
  const [row] = await db.select({ tables: pipelines.replaceableTables }).from(pipelines).where(eq(pipelines.id, id));
  // Earlier releases stored a consent by name alone, which could cover a table that was made later. Those are void.
  return row?.tables.filter((consent) => Object.hasOwn(consent, 'occupantId')) ?? [];
}

export async function insertPipeline(
  tx: Queries,
  pipeline: Omit<typeof pipelines.$inferInsert, 'id'>,
): Promise<string> {
  const id = newId();
  await tx.insert(pipelines).values({ id, ...pipeline });
  await tx.insert(pipelineStatus).values({ pipelineId: id });
  return id;
}

/** Whatever stops the pipeline or asks for a new process also fails a cutover that is running. */
export async function changePipeline(tx: Queries, id: string, change: PipelineChange): Promise<void> {
  await tx.update(pipelines).set(change).where(eq(pipelines.id, id));
  if (change.wanted) await failCutover(tx, id, CUTOVER_FAILURES[change.wanted === 'stopped' ? 'stopped' : 'restarted']);
  await wakeRunners(tx);
}

/** Asks for a new process, in place of any that runs now. */
export async function wantNewProcess(
  tx: Queries,
  pipeline: PipelineRecord,
  intent: PipelineRow['intent'],
): Promise<void> {
  const { id, revision, nowMs } = pipeline;
  await changePipeline(tx, id, { wanted: 'running', revision: revision + 1, intent, requestedAt: new Date(nowMs) });
}

/** Whether it has a process that is not failing, or is about to get a new one. */
export function isAtWork({ wanted, revision, observed }: PipelineRecord): boolean {
  return wanted === 'running' && (observed.revision < revision || !['failed', 'gave_up'].includes(observed.state));
}

/** A time in milliseconds, so that it is still the highest after the store is restored from a backup. */
export function nextGeneration(previous: number, nowMs: number): number {
  return Math.max(previous + 1, nowMs);
}
