import { and, eq, sql, type SQLWrapper } from 'drizzle-orm';
import type { TrackedAlert } from '@/lib/model/alerts/tracking';
import { alerts } from '../schema/alerts';
import { pipelineTables } from '../schema/observed';
import { tableWishes } from '../schema/wanted';
import type { Queries } from '../store';
import { FACTS, ITS_WISH } from '../tables/facts';
import { IS_STARTING_OVER } from '../tables/tallies';

export async function selectAlerts(db: Queries): Promise<Map<string, TrackedAlert>> {
  const rows = await db.select().from(alerts).orderBy(alerts.key);
  return new Map(rows.map(({ key, tracked }) => [key, tracked]));
}

/** Writes only the rows that differ. */
export async function replaceAlerts(tx: Queries, tracked: TrackedAlert[]): Promise<void> {
  await tx.execute(sql`
    with next as (
      select value->'subject'->>'key' as key, value from jsonb_array_elements(${JSON.stringify(tracked)}::jsonb)
    ), gone as (
      delete from ${alerts} where key not in (select key from next)
    )
    insert into ${alerts} as known (key, tracked) select key, value from next
    on conflict (key) do update set tracked = excluded.tracked where known.tracked <> excluded.tracked`);
}

const TROUBLED_TABLES: Record<string, SQLWrapper | undefined> = {
  table_failed: eq(pipelineTables.state, 'error'),
  data_differs: pipelineTables.differs,
  copy_starting_over: IS_STARTING_OVER,
};

/** The tables behind a pipeline's finding of that code, if it is one whose end depends on what became of them. */
export async function selectTroubledOids(db: Queries, pipelineId: string, code: string): Promise<number[]> {
  const isTroubled = TROUBLED_TABLES[code];
  if (!isTroubled) return [];
  const rows = await db
    .select({ oid: pipelineTables.oid })
    .from(pipelineTables)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), isTroubled));
  return rows.map(({ oid }) => oid);
}

/** By OID, for those of the tables that the pipeline still has. */
export async function selectTableOutcomes(
  db: Queries,
  pipelineId: string,
  oids: number[],
): Promise<Map<number, { isPaused: boolean; startedEmpty: boolean | null }>> {
  const rows = await db
    .select({ oid: pipelineTables.oid, isPaused: FACTS.pauseWanted, startedEmpty: pipelineTables.startedEmpty })
    .from(pipelineTables)
    .leftJoin(tableWishes, ITS_WISH)
    .where(and(eq(pipelineTables.pipelineId, pipelineId), sql`${pipelineTables.oid} = any(${sql.param(oids)})`));
  return new Map(rows.map(({ oid, ...outcome }) => [oid, outcome]));
}
