import { and, eq, isNull, sql } from 'drizzle-orm';
import { laterStepDue } from '@/lib/model/moves/cutover';
import { slotPrefix } from '@/lib/model/pipelines/slot-names';
import { history } from '../schema/journal';
import { pipelineStatus } from '../schema/observed';
import { leftoverClaims, leftoverSlots, pipelines } from '../schema/wanted';
import type { SourceRow } from '../sources/sources';
import type { Queries } from '../store';
import { wakeRunners } from '../wake-runners';
import { forgetKeptState } from './kept-state';
import type { PipelineRecord } from './pipelines';

export type LeftoverSlotsRow = typeof leftoverSlots.$inferSelect;
export type LeftoverClaimRow = typeof leftoverClaims.$inferSelect;

export async function leaveDestination(tx: Queries, pipeline: PipelineRecord): Promise<void> {
  const { id: pipelineId, destination, destinationSecret, destinationIdentity } = pipeline;
  await tx.insert(leftoverClaims).values({ pipelineId, destination, destinationSecret, destinationIdentity });
  // It says how far that destination was fed, and nothing about the next one.
  await tx.update(pipelineStatus).set({ history: null }).where(eq(pipelineStatus.pipelineId, pipelineId));
  await forgetKeptState(tx, pipelineId);
}

/** Has a runner drop every slot of the pipeline. `slots` are those to name until it has. */
export async function leaveSlots(
  tx: Queries,
  pipeline: PipelineRecord,
  source: SourceRow,
  slots: string[],
): Promise<void> {
  const { id: pipelineId, name: pipelineName } = pipeline;
  const { id: sourceId, name: sourceName, address, secret } = source;
  await tx
    .insert(leftoverSlots)
    .values({ pipelineId, pipelineName, sourceId, sourceName, address, secret, slots })
    .onConflictDoNothing();
  await wakeRunners(tx);
}

/** Removes all that the store has of a pipeline, and notes what a runner has yet to remove elsewhere. */
export async function removePipeline(
  tx: Queries,
  pipeline: PipelineRecord,
  source: SourceRow,
  slots: string[],
): Promise<void> {
  const { id: pipelineId, sourceId, cutover } = pipeline;
  // A move that has ended its replication has left its slots already, and its old database may be gone.
  const hasEnded = cutover?.state === 'done' && laterStepDue(cutover.steps) !== 'end_replication';
  if (slots.length > 0 && !hasEnded) {
    await leaveSlots(tx, pipeline, source, slots);
    await leaveDestination(tx, pipeline);
  }
  const isOfItsSlots = sql`starts_with(${history.slotName}, ${slotPrefix(pipelineId)})`;
  await tx.delete(history).where(and(eq(history.sourceId, sourceId), isOfItsSlots));
  await tx.delete(pipelines).where(eq(pipelines.id, pipelineId));
  await wakeRunners(tx);
}

export async function selectLeftoverSlots(db: Queries, pipelineId?: string): Promise<LeftoverSlotsRow[]> {
  const condition = pipelineId === undefined ? undefined : eq(leftoverSlots.pipelineId, pipelineId);
  return db.select().from(leftoverSlots).where(condition).orderBy(leftoverSlots.deletedAt);
}

/**
 * The pipelines that answer for their slots: those that exist, and deleted ones whose clean-up is yet to be tried. Slots
 * that it failed to drop are listed and judged like any other that nobody reads.
 */
export async function selectOwnPipelineIds(db: Queries): Promise<string[]> {
  const deleted = db
    .select({ id: leftoverSlots.pipelineId })
    .from(leftoverSlots)
    .where(isNull(leftoverSlots.lastError));
  return (await db.select({ id: pipelines.id }).from(pipelines).unionAll(deleted)).map(({ id }) => id);
}

export async function selectLeftoverClaims(db: Queries, pipelineId?: string): Promise<LeftoverClaimRow[]> {
  const condition = pipelineId === undefined ? undefined : eq(leftoverClaims.pipelineId, pipelineId);
  return db.select().from(leftoverClaims).where(condition);
}

/** The slots stay in view, and their clean-up waits until the database is connected again. */
export async function disconnectLeftoverSlots(tx: Queries, sourceId: string): Promise<void> {
  await tx.update(leftoverSlots).set({ secret: null }).where(eq(leftoverSlots.sourceId, sourceId));
}

/** Hands the clean-up to a source's connection. */
export async function reconnectLeftoverSlots(
  tx: Queries,
  pipelineId: string,
  { id: sourceId, name: sourceName, address, secret }: Pick<SourceRow, 'id' | 'name' | 'address' | 'secret'>,
): Promise<void> {
  await tx
    .update(leftoverSlots)
    .set({ sourceId, sourceName, address, secret })
    .where(eq(leftoverSlots.pipelineId, pipelineId));
}

/** With an error the leftover stays, to be tried again. */
export async function settleLeftoverSlots(db: Queries, pipelineId: string, lastError: string | null): Promise<void> {
  const condition = eq(leftoverSlots.pipelineId, pipelineId);
  await (lastError === null ? db.delete(leftoverSlots) : db.update(leftoverSlots).set({ lastError })).where(condition);
}

export async function settleLeftoverClaim(db: Queries, id: number, lastError: string | null): Promise<void> {
  const condition = eq(leftoverClaims.id, id);
  await (lastError === null ? db.delete(leftoverClaims) : db.update(leftoverClaims).set({ lastError })).where(
    condition,
  );
}
