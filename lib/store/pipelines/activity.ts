import { and, desc, eq, inArray, sql } from 'drizzle-orm';
import type { Actor } from '@/lib/model/access/actor';
import type { ActivityQuery } from '@/lib/model/api/queries';
import type { HistoryMarker } from '@/lib/model/monitoring/history-api';
import { type HistoryWindow } from '@/lib/model/monitoring/history-ranges';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { during, olderThan, toPage } from '../cursor';
import { activity } from '../schema/journal';
import type { Queries } from '../store';

export type ActivityRow = typeof activity.$inferSelect;
export type NewActivity = Pick<ActivityRow, 'kind' | 'summary'> & { actor?: Actor; at?: Date };

const PAGE_SIZE = 50;
const ROWS_PER_INSERT = 1000;
const MARKED_KINDS = ['start', 'stop', 'restart', 'error'] as const;

export async function recordActivity(db: Queries, pipelineId: string, ...entries: NewActivity[]): Promise<void> {
  for (let first = 0; first < entries.length; first += ROWS_PER_INSERT) {
    const some = entries.slice(first, first + ROWS_PER_INSERT);
    const rows = some.map(({ actor, ...entry }) => ({
      ...entry,
      actor: actor?.kind === 'tailrace' ? null : actor,
    }));
    await db.insert(activity).values(rows.map((row) => ({ at: sql`clock_timestamp()`, ...row, pipelineId })));
  }
}

export async function selectActivity(
  db: Queries,
  pipelineId: string,
  query: ActivityQuery = {},
): Promise<Page<ActivityRow>> {
  const rows = await db
    .select()
    .from(activity)
    .where(
      and(eq(activity.pipelineId, pipelineId), during(activity, rangeOf(query)), olderThan(activity, query.cursor)),
    )
    .orderBy(desc(activity.at), desc(activity.id))
    .limit(PAGE_SIZE + 1);
  return toPage(rows, PAGE_SIZE);
}

/** The first of each kind in each bucket, oldest first. */
export async function selectMarkers(
  db: Queries,
  pipelineId: string,
  { range, fromMs, toMs, bucketMs }: HistoryWindow,
): Promise<HistoryMarker[]> {
  const bucket = sql`floor(extract(epoch from ${activity.at}) * 1000 / ${sql.raw(String(bucketMs))})`;
  const rows = await db
    .selectDistinctOn([bucket, activity.kind], { at: activity.at, kind: activity.kind, label: activity.summary })
    .from(activity)
    .where(
      and(
        eq(activity.pipelineId, pipelineId),
        during(activity, range ?? { fromMs, toMs }),
        inArray(activity.kind, MARKED_KINDS),
      ),
    )
    .orderBy(bucket, activity.kind, activity.at);
  return rows
    .map(({ at, kind, label }) => ({ atMs: at.getTime(), kind: kind as HistoryMarker['kind'], label }))
    .sort((a, b) => a.atMs - b.atMs);
}
