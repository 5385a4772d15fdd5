import { and, eq, lte, sql } from 'drizzle-orm';
import type { IncidentSpan } from '@/lib/model/monitoring/history-api';
import type { HistoryWindow } from '@/lib/model/monitoring/history-ranges';
import { incidents } from '../schema/incidents';
import type { Queries } from '../store';

/**
 * What a pipeline's chart shades. Those of its whole source are left out, since a support link shows the same chart.
 * Incidents that begin in one bucket would be drawn on top of each other, so only the last to end is read.
 */
export async function selectIncidentSpans(
  db: Queries,
  pipelineId: string,
  { fromMs, toMs, bucketMs }: HistoryWindow,
): Promise<IncidentSpan[]> {
  const { beganAt, severity, title } = incidents;
  const bucket = sql`floor(extract(epoch from ${beganAt}) * 1000 / ${sql.raw(String(bucketMs))})`;
  // One that is clearing has an end already, but may yet return.
  const endMs = sql<number | null>`case when ${incidents.state} = 'ended'
    then round(extract(epoch from ${incidents.endedAt}) * 1000)::float8 end`;
  const rows = await db
    .selectDistinctOn([bucket, severity], { beganAt, toMs: endMs, severity, title })
    .from(incidents)
    .where(
      and(
        eq(incidents.pipelineId, pipelineId),
        lte(beganAt, new Date(toMs)),
        sql`coalesce(${endMs} >= ${fromMs}, true)`,
      ),
    )
    .orderBy(bucket, severity, sql`${endMs} desc nulls first`);
  return rows.map(({ beganAt: began, ...span }) => ({ fromMs: began.getTime(), ...span }));
}
