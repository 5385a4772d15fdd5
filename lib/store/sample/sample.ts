import { eq, sql, type AnyColumn, type SQL } from 'drizzle-orm';
import { hasPostgresConnection } from '@/lib/model/pipelines/destinations-api';
import { isSampleAddress } from '@/lib/model/sample/address';
import type { SampleTrouble } from '@/lib/model/sample/api';
import { pipelines, sample, sources } from '../schema/wanted';
import type { Queries, Store } from '../store';
import { wakeRunners } from '../wake-runners';

export type SampleRow = Omit<typeof sample.$inferSelect, 'id'>;
export type SampleReport = Omit<SampleRow, 'wanted' | 'wantedTroubles' | 'requestCount'>;

export async function readSampleRow(store: Store): Promise<SampleRow> {
  const [row] = await store.db.select().from(sample);
  if (!row) throw new Error("The state store has lost the sample's row. Restart Tailrace to make it again.");
  return row;
}

export async function lockSample(tx: Queries): Promise<SampleRow | undefined> {
  return (await tx.select().from(sample).for('update'))[0];
}

export async function reportSample(store: Store, report: Partial<SampleReport>): Promise<void> {
  await store.db.update(sample).set(report);
}

export async function wantSample(db: Queries, wanted: boolean): Promise<void> {
  // A failure belongs to the request before this one.
  const state = sql`case when ${sample.state} = 'failed' then ${wanted ? 'creating' : 'removing'} else ${sample.state} end`;
  const wish = wanted ? { requestCount: sql`${sample.requestCount} + 1` } : { wantedTroubles: [] };
  await db.update(sample).set({ wanted, state, error: null, ...wish });
  await wakeRunners(db);
}

function listing(list: AnyColumn, trouble: SampleTrouble, isListed: boolean): SQL {
  const others = sql`array_remove(${list}, ${trouble})`;
  return isListed ? sql`array_append(${others}, ${trouble})` : others;
}

export async function wantTrouble(db: Queries, trouble: SampleTrouble, wanted: boolean): Promise<void> {
  await db.update(sample).set({ wantedTroubles: listing(sample.wantedTroubles, trouble, wanted) });
  await wakeRunners(db);
}

export async function reportTrouble(
  store: Store,
  trouble: SampleTrouble,
  active: boolean,
  report?: Partial<SampleReport>,
): Promise<void> {
  await store.db.update(sample).set({ ...report, activeTroubles: listing(sample.activeTroubles, trouble, active) });
}

/** The names of the operator's own pipelines that read from the sample, or write into one of its servers. */
export async function selectSampleUsers(store: Store): Promise<string[]> {
  const own = await store.db
    .select({
      name: pipelines.name,
      destination: pipelines.destination,
      ofSample: sources.isSample,
      from: sources.address,
    })
    .from(pipelines)
    .innerJoin(sources, eq(sources.id, pipelines.sourceId))
    .where(eq(pipelines.isSample, false))
    .orderBy(pipelines.name);
  return own
    .filter(
      ({ ofSample, from, destination }) =>
        ofSample || isSampleAddress(from) || (hasPostgresConnection(destination) && isSampleAddress(destination)),
    )
    .map(({ name }) => name);
}

export async function findSampleIds(store: Store): Promise<{ sourceId: string | null; pipelineId: string | null }> {
  const [source] = await store.db.select({ id: sources.id }).from(sources).where(eq(sources.isSample, true));
  const [pipeline] = await store.db.select({ id: pipelines.id }).from(pipelines).where(eq(pipelines.isSample, true));
  return { sourceId: source?.id ?? null, pipelineId: pipeline?.id ?? null };
}
