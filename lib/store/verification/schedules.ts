import { and, eq, lte, sql } from 'drizzle-orm';
import { whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import { derivePipelineState } from '@/lib/model/pipelines/pipeline-state';
import { nextRunMs } from '@/lib/model/verification/schedule';
import { lockPipeline } from '../pipelines/pipelines';
import { verificationSchedules } from '../schema/verifications';
import { pipelines } from '../schema/wanted';
import type { Queries, Store } from '../store';
import { beginVerification } from './verifications';

export type ScheduleRow = typeof verificationSchedules.$inferSelect;

export async function findSchedule(db: Queries, pipelineId: string): Promise<ScheduleRow | undefined> {
  return (await db.select().from(verificationSchedules).where(eq(verificationSchedules.pipelineId, pipelineId)))[0];
}

export async function writeSchedule(tx: Queries, schedule: ScheduleRow): Promise<void> {
  await tx
    .insert(verificationSchedules)
    .values(schedule)
    .onConflictDoUpdate({ target: verificationSchedules.pipelineId, set: schedule });
}

export async function deleteSchedule(tx: Queries, pipelineId: string): Promise<void> {
  await tx.delete(verificationSchedules).where(eq(verificationSchedules.pipelineId, pipelineId));
}

/** Safe on several runners at once. A run that falls due while its pipeline is not running waits until it is. */
export async function beginDueVerifications(store: Store): Promise<void> {
  const due = await store.db
    .select({ id: pipelines.id })
    .from(verificationSchedules)
    .innerJoin(pipelines, eq(pipelines.id, verificationSchedules.pipelineId))
    .where(and(eq(pipelines.wanted, 'running'), lte(verificationSchedules.nextAt, sql`now()`)));
  for (const { id } of due) {
    await store.transaction(async (tx) => {
      const pipeline = await lockPipeline(tx, id);
      const schedule = await findSchedule(tx, id);
      if (!pipeline || !schedule || schedule.nextAt.getTime() > pipeline.nowMs) return;
      if (derivePipelineState(pipeline, pipeline.observed, pipeline.nowMs) !== 'running') return;
      if (pipeline.cutover?.state === 'running') return;
      // The schedule may be from before the pipeline was given another destination.
      if (whyNotComparable(pipeline.destination)) return deleteSchedule(tx, id);
      await beginVerification(tx, id);
      const nextAt = new Date(nextRunMs(schedule.everyHours, schedule.nextAt.getTime(), pipeline.nowMs));
      await writeSchedule(tx, { ...schedule, nextAt });
    });
  }
}
