import { asc, eq, sql } from 'drizzle-orm';
import { newId } from '../ids';
import { pipelines, sources } from '../schema/wanted';
import type { Queries } from '../store';
import { wakeRunners } from '../wake-runners';

export type SourceRow = typeof sources.$inferSelect;

export async function selectSources(db: Queries): Promise<SourceRow[]> {
  return db
    .select()
    .from(sources)
    .orderBy(asc(sql`lower(${sources.name})`));
}

export async function findSource(db: Queries, id: string): Promise<SourceRow | undefined> {
  const [source] = await db.select().from(sources).where(eq(sources.id, id));
  return source;
}

/** Takes turns between deleting a source (`update`) and giving it a pipeline (`key share`). */
export async function lockSource(
  tx: Queries,
  id: string,
  strength: 'update' | 'no key update' | 'key share',
): Promise<SourceRow | undefined> {
  const [source] = await tx.select().from(sources).where(eq(sources.id, id)).for(strength);
  return source;
}

export async function countPipelinesBySource(db: Queries): Promise<Map<string, number>> {
  const rows = await db
    .select({ sourceId: pipelines.sourceId, count: sql`count(*)`.mapWith(Number) })
    .from(pipelines)
    .groupBy(pipelines.sourceId);
  return new Map(rows.map(({ sourceId, count }) => [sourceId, count]));
}

export async function insertSource(db: Queries, source: Omit<typeof sources.$inferInsert, 'id'>): Promise<string> {
  const id = newId();
  await db.insert(sources).values({ id, ...source });
  await wakeRunners(db);
  return id;
}

export async function changeSource(db: Queries, id: string, change: Partial<SourceRow>): Promise<void> {
  await db.update(sources).set(change).where(eq(sources.id, id));
  await wakeRunners(db);
}

export async function removeSource(db: Queries, id: string): Promise<void> {
  await db.delete(sources).where(eq(sources.id, id));
  await wakeRunners(db);
}
