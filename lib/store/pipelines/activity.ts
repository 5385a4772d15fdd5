import { and, desc, eq, gte, inArray, sql } from 'drizzle-orm';
import type { HistoryMarker } from '@/lib/model/monitoring/history-api';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { olderThan, toPage } from '../cursor';
import { activity } from '../schema/journal';
import type { Queries } from '../store';

export type ActivityRow = typeof activity.$inferSelect;
export type NewActivity = Pick<ActivityRow, 'kind' | 'summary'> & { actor?: string; at?: Date };

const PAGE_SIZE = 50;
const ROWS_PER_INSERT = 1000;
const MARKED_KINDS = ['start', 'stop', 'restart', 'error'] as const;

export async function recordActivity(db: Queries, pipelineId: string, ...entries: NewActivity[]): Promise<void> {
  for (let first = 0; first < entries.length; first += ROWS_PER_INSERT) {
    const some = entries.slice(first, first + ROWS_PER_INSERT);
    await db.insert(activity).values(some.map((entry) => ({ at: sql`clock_timestamp()`, ...entry, pipelineId })));
  }
}

export async function selectActivity(db: Queries, pipelineId: string, cursor?: string): Promise<Page<ActivityRow>> {
  const rows = await db
    .select()
    .from(activity)
    .where(and(eq(activity.pipelineId, pipelineId), olderThan(activity, cursor)))
    .orderBy(desc(activity.at), desc(activity.id))
    .limit(PAGE_SIZE + 1);
  return toPage(rows, PAGE_SIZE);
}

/** The first of each kind in each bucket, oldest first. */
export async function selectMarkers(
  db: Queries,
  pipelineId: string,
  fromMs: number,
  bucketMs: number,
): Promise<HistoryMarker[]> {
  const bucket = sql`floor(extract(epoch from ${activity.at}) * 1000 / ${sql.raw(String(bucketMs))})`;
  const rows = await db
    .selectDistinctOn([bucket, activity.kind], { at: activity.at, kind: activity.kind, label: activity.summary })
    .from(activity)
    .where(
      and(
        eq(activity.pipelineId, pipelineId),
        gte(activity.at, new Date(fromMs)),
        inArray(activity.kind, MARKED_KINDS),
      ),
    )
    .orderBy(bucket, activity.kind, activity.at);
  return rows
    .map(({ at, kind, label }) => ({ atMs: at.getTime(), kind: kind as HistoryMarker['kind'], label }))
    .sort((a, b) => a.atMs - b.atMs);
}
