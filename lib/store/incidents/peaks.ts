import { sql } from 'drizzle-orm';
import type { PeakFigure, Peaks } from '@/lib/model/incidents/api';
import { bucketStartMs, RANGE_SPANS } from '@/lib/model/monitoring/history-ranges';
import { history, replicaHistory } from '../schema/journal';
import { pipelineTables } from '../schema/observed';
import type { Queries } from '../store';

interface Measured {
  sourceId: string;
  slots: string[];
  replica: string | null;
}

/** The highest figures in the finest buckets since then. A standby's lag is its own, and not that of its slot. */
export async function selectPeaks(db: Queries, { sourceId, slots, replica }: Measured, since: Date): Promise<Peaks> {
  if (slots.length === 0 && replica === null) return {};
  const { bucketMs } = RANGE_SPANS['15m'];
  const recent = sql`source_id = ${sourceId} and bucket_ms = ${bucketMs} and at_ms >= ${bucketStartMs(since.getTime(), bucketMs)}`;
  const { rows } = await db.execute<{ figure: PeakFigure; value: number; atMs: number; slot: string | null }>(sql`
    select distinct on (figure) figure, value::float8, at_ms::float8 as "atMs", slot from (
      select figure, value, at_ms, slot_name as slot from ${history},
        lateral (values ('lagMs', lag_ms), ('lagBytes', waiting_to_sync_bytes), ('retainedBytes', retained_bytes)) f (figure, value)
      where ${recent} and slot_name = any(${sql.param(slots)}::text[]) and (${replica}::text is null or figure = 'retainedBytes')
      union all
      select figure, value, at_ms, null from ${replicaHistory},
        lateral (values ('lagMs', replay_lag_ms), ('lagBytes', replay_lag_bytes)) f (figure, value)
      where ${recent} and replica_id = ${replica}
    ) figures where value is not null order by figure, figures.value desc, at_ms`);
  return Object.fromEntries(rows.map(({ figure, ...peak }) => [figure, peak]));
}

/** The table-sync slots that keep what the pipeline's failed tables have missed. */
export async function selectFailedSlots(db: Queries, pipelineId: string): Promise<string[]> {
  const { rows } = await db.execute<{ name: string }>(sql`
    select distinct slot ->> 'name' as name from ${pipelineTables}
    where pipeline_id = ${pipelineId} and state = 'error' and slot ->> 'name' is not null`);
  return rows.map(({ name }) => name);
}
