import { and, between, eq, inArray, sql } from 'drizzle-orm';
import { BUCKET_SIZES_MS, sparklineWindow, type HistoryWindow } from '@/lib/model/monitoring/history-ranges';
import { history } from '../schema/journal';
import { pipelineStatus, sourceSamples } from '../schema/observed';
import { leftoverSlots, pipelines, sources } from '../schema/wanted';
import type { Queries } from '../store';
import { recordReplicas, type ReplicaSample } from './replicas';

export type HistoryBucket = typeof history.$inferSelect;
export type SlotSample = Omit<HistoryBucket, 'sourceId' | 'bucketMs' | 'atMs'>;
export type SourceMemory = typeof sourceSamples.$inferSelect;

const AS_INSERTED = {
  sampledAt: sql`excluded.sampled_at`,
  trail: sql`excluded.trail`,
  trends: sql`excluded.trends`,
  lagsMs: sql`excluded.lags_ms`,
  lowerBoundLags: sql`excluded.lower_bound_lags`,
};

export async function selectSourceMemories(db: Queries, sourceIds: string[]): Promise<SourceMemory[]> {
  return db.select().from(sourceSamples).where(inArray(sourceSamples.sourceId, sourceIds));
}

/** Every pipeline whose slots are this installation's. Only those of that source have `rows`. */
export async function selectRowsApplied(db: Queries, sourceId: string): Promise<{ id: string; rows: number | null }[]> {
  const { rows } = await db.execute<{ id: string; rows: number | null }>(sql`
    select id, case when source_id = ${sourceId} then rows_applied::float8 end as rows
    from ${pipelines} join ${pipelineStatus} on pipeline_id = id
    union all select pipeline_id, null from ${leftoverSlots}`);
  return rows;
}

/** Folds one reading of a source into every range's current bucket, keeping the peaks. */
export async function recordSamples(
  tx: Queries,
  memory: typeof sourceSamples.$inferInsert,
  samples: SlotSample[],
  replicas: ReplicaSample[] = [],
): Promise<void> {
  // A sample lost in a crash is only a gap, which is not worth a disk flush every few seconds.
  const source = await tx
    .select({ flushes: sql`set_config('synchronous_commit', 'off', true)` })
    .from(sources)
    .where(eq(sources.id, memory.sourceId))
    .for('key share');
  if (source.length === 0) return;
  await tx
    .insert(sourceSamples)
    .values(memory)
    .onConflictDoUpdate({ target: sourceSamples.sourceId, set: AS_INSERTED });
  await recordReplicas(tx, memory.sourceId, replicas);
  if (samples.length === 0) return;
  await tx.execute(sql`
    insert into ${history} as bucket (source_id, bucket_ms, at_ms, slot_name, waiting_to_sync_bytes, lag_ms, exact_lag_ms,
      retained_bytes, wal_retention_remaining_bytes, measured_ms, source_wal_bytes, confirmed_bytes, rows_applied)
    select ${memory.sourceId}, size, ${memory.sampledAt.getTime()}::bigint / size * size, sample.*
    from unnest(${sql.param(BUCKET_SIZES_MS)}::int[]) size,
      jsonb_to_recordset(${JSON.stringify(samples)}) sample ("slotName" text, "waitingToSyncBytes" bigint, "lagMs" bigint,
        "exactLagMs" bigint, "retainedBytes" bigint, "walRetentionRemainingBytes" bigint, "measuredMs" int,
        "sourceWalBytes" bigint, "confirmedBytes" bigint, "rowsApplied" bigint)
    on conflict (source_id, slot_name, bucket_ms, at_ms) do update set
      waiting_to_sync_bytes = greatest(bucket.waiting_to_sync_bytes, excluded.waiting_to_sync_bytes),
      lag_ms = greatest(bucket.lag_ms, excluded.lag_ms),
      exact_lag_ms = greatest(bucket.exact_lag_ms, excluded.exact_lag_ms),
      retained_bytes = greatest(bucket.retained_bytes, excluded.retained_bytes),
      wal_retention_remaining_bytes = least(bucket.wal_retention_remaining_bytes, excluded.wal_retention_remaining_bytes),
      measured_ms = bucket.measured_ms + excluded.measured_ms,
      source_wal_bytes = bucket.source_wal_bytes + excluded.source_wal_bytes,
      confirmed_bytes = bucket.confirmed_bytes + excluded.confirmed_bytes,
      rows_applied = bucket.rows_applied + excluded.rows_applied`);
}

export interface SlotKey {
  sourceId: string;
  slotName: string;
}

export async function selectBuckets(
  db: Queries,
  slot: SlotKey,
  { bucketMs, fromMs, toMs }: HistoryWindow,
): Promise<HistoryBucket[]> {
  const ofSlot = and(eq(history.sourceId, slot.sourceId), eq(history.slotName, slot.slotName));
  return db
    .select()
    .from(history)
    .where(and(ofSlot, eq(history.bucketMs, bucketMs), between(history.atMs, fromMs, toMs)));
}

export async function deleteSlotHistory(db: Queries, { sourceId, slotName }: SlotKey): Promise<void> {
  await db.delete(history).where(and(eq(history.sourceId, sourceId), eq(history.slotName, slotName)));
}

/** The peaks of Waiting to sync over the last 15 minutes, oldest first, by slot name. */
export async function selectSparklines(db: Queries, slots: SlotKey[]): Promise<Map<string, (number | null)[]>> {
  if (slots.length === 0) return new Map();
  const { fromMs, bucketMs, count } = sparklineWindow(Date.now());
  const { rows } = await db.execute<{ name: string; peaks: Record<number, number | null> | null }>(sql`
    select "slotName" as name, (
      select json_object_agg((at_ms - ${fromMs}) / ${bucketMs}, waiting_to_sync_bytes) from ${history}
      where source_id = "sourceId" and slot_name = "slotName" and bucket_ms = ${bucketMs} and at_ms >= ${fromMs}
    ) as peaks
    from jsonb_to_recordset(${JSON.stringify(slots)}) slot ("sourceId" text, "slotName" text)`);
  return new Map(
    rows.map(({ name, peaks }) => [name, Array.from({ length: count }, (_, step) => peaks?.[step] ?? null)]),
  );
}
