import { eq, gt, lt, sql } from 'drizzle-orm';
import type { Silence } from '@/lib/model/alerts/silences';
import { newId } from '../ids';
import { alertSilences } from '../schema/alerts';
import { pipelines, sources } from '../schema/wanted';
import type { Queries } from '../store';

/** A transaction's `now()` is from before it waited for its turn, and so may precede a silence that it can see. */
const NOW = sql`clock_timestamp()::timestamptz(3)`;

/** Those that have not ended, by the store's clock, in the order in which they start. */
export async function selectSilences(db: Queries): Promise<Silence[]> {
  const { id, pipelineId, code, reason, by, startsAt, endsAt } = alertSilences;
  const rows = await db
    .select({
      ...{ id, pipelineId, pipeline: pipelines.name, sourceId: sources.id, source: sources.name },
      ...{ code, reason, by, startsAt, endsAt, isActive: sql<boolean>`${startsAt} <= ${NOW}` },
    })
    .from(alertSilences)
    .leftJoin(pipelines, eq(pipelines.id, pipelineId))
    .leftJoin(sources, eq(sources.id, sql`coalesce(${pipelines.sourceId}, ${alertSilences.sourceId})`))
    .where(gt(endsAt, NOW))
    .orderBy(startsAt, id);
  return rows.map((row) => ({ ...row, startsAt: row.startsAt.toISOString(), endsAt: row.endsAt.toISOString() }));
}

export async function insertSilence(
  db: Queries,
  silence: Omit<typeof alertSilences.$inferInsert, 'id'>,
): Promise<string> {
  const id = newId();
  await db.insert(alertSilences).values({ id, ...silence });
  return id;
}

export async function removeSilence(db: Queries, id: string): Promise<void> {
  await db.delete(alertSilences).where(eq(alertSilences.id, id));
}

export async function pruneSilences(db: Queries, nowMs: number): Promise<void> {
  await db.delete(alertSilences).where(lt(alertSilences.endsAt, new Date(nowMs)));
}
