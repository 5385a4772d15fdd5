import { and, eq, getTableColumns, isNull, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/model/access/actor';
import type { Cause } from '@/lib/model/failure';
import { pendingSteps, type CutoverStep, type WriteCounts } from '@/lib/model/moves/cutover';
import { newId } from '../ids';
import { recordActivity } from '../pipelines/activity';
import { cutovers } from '../schema/moves';
import type { Queries } from '../store';
import { wakeRunners } from '../wake-runners';

const { writeCounts, ...columns } = getTableColumns(cutovers);
/** All but the counts, of which there is one for each table. */
export const CUTOVER_COLUMNS = columns;
export type CutoverRow = Omit<typeof cutovers.$inferSelect, 'writeCounts'>;

/** All that its column can hold. */
export const LONGEST_PAUSE_MS = 2 ** 31 - 1;

/** Until now. Null where the source was never frozen. */
export const FROZEN_FOR_MS = sql`case when frozen_at is not null
  then least(greatest(extract(epoch from clock_timestamp() - frozen_at) * 1000, 0), ${LONGEST_PAUSE_MS})::int end`;

/** It takes the place of the one before. */
export async function beginCutover(
  tx: Queries,
  fields: Pick<CutoverRow, 'pipelineId' | 'freezeSource' | 'startedBy'>,
): Promise<void> {
  await tx.delete(cutovers).where(eq(cutovers.pipelineId, fields.pipelineId));
  await tx
    .insert(cutovers)
    .values({ ...fields, id: newId(), steps: pendingSteps(), startedAt: sql`clock_timestamp()` });
  await wakeRunners(tx);
}

export async function changeCutover(
  db: Queries,
  id: string,
  change: Partial<typeof cutovers.$inferSelect>,
): Promise<void> {
  await db.update(cutovers).set(change).where(eq(cutovers.id, id));
}

function asFailed(step: CutoverStep): CutoverStep {
  if (step.state !== 'running') return step;
  return { ...step, state: 'failed', durationMs: step.startedAt ? Date.now() - Date.parse(step.startedAt) : null };
}

/** Does nothing if none is running. Its row is locked first, since a process records a freeze without the pipeline's lock. */
export async function failCutover(tx: Queries, pipelineId: string, error: Cause, actor?: Actor): Promise<void> {
  const isRunning = and(eq(cutovers.pipelineId, pipelineId), eq(cutovers.state, 'running'));
  const [row] = await tx.select(columns).from(cutovers).where(isRunning).for('update');
  if (!row) return;
  const [steps, needsThaw] = [row.steps.map(asFailed), row.frozenAt !== null];
  await tx
    .update(cutovers)
    .set({ state: 'failed', error, steps, needsThaw, endedAt: sql`clock_timestamp()` })
    .where(isRunning);
  await recordActivity(
    tx,
    pipelineId,
    actor
      ? { actor, kind: 'change', summary: 'Cancelled the cutover.' }
      : { kind: 'error', summary: `The cutover failed. ${error.summary}` },
  );
  await wakeRunners(tx);
}

export async function recordThaw(tx: Queries, { id, pipelineId }: CutoverRow, summary: string): Promise<void> {
  const { rowCount } = await tx
    .update(cutovers)
    .set({ needsThaw: false, thawError: null, writesPausedMs: FROZEN_FOR_MS })
    .where(and(eq(cutovers.id, id), cutovers.needsThaw));
  if (rowCount === 1) await recordActivity(tx, pipelineId, { kind: 'event', summary });
}

export async function recordThawError(db: Queries, { id }: CutoverRow, thawError: Cause): Promise<void> {
  await db
    .update(cutovers)
    .set({ thawError })
    .where(and(eq(cutovers.id, id), cutovers.needsThaw));
}

export async function findWriteCounts(db: Queries, id: string): Promise<WriteCounts | null> {
  const [row] = await db.select({ writeCounts }).from(cutovers).where(eq(cutovers.id, id));
  return row?.writeCounts ?? null;
}

/** Only if the counts are still `before`, since an admin may have taken new ones meanwhile. */
export async function replaceWriteCounts(
  db: Queries,
  id: string,
  before: WriteCounts | null,
  change: { writeCounts: WriteCounts; lateWrites?: CutoverRow['lateWrites'] },
): Promise<boolean> {
  const isAsRead = before ? eq(writeCounts, before) : isNull(writeCounts);
  const { rowCount } = await db
    .update(cutovers)
    .set(change)
    .where(and(eq(cutovers.id, id), isAsRead));
  return rowCount === 1;
}
