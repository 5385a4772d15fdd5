import { and, desc, eq, getTableColumns, inArray, isNull, lt, lte, min, ne, not, or, sql } from 'drizzle-orm';
import { IS_MUTED } from './alert-settings';
import { alertChannels, alertDeliveries, alerts } from './schema/alerts';
import type { Queries } from './store';

export type DeliveryRow = typeof alertDeliveries.$inferSelect;

const ROWS_PER_INSERT = 1000;
const KEPT = { days: 30, rows: 2000 };
const PENDING = eq(alertDeliveries.state, 'pending');

const inMs = (ms: number): ReturnType<typeof sql> => sql`now() + make_interval(secs => ${ms / 1000})`;

export async function insertDeliveries(db: Queries, rows: (typeof alertDeliveries.$inferInsert)[]): Promise<void> {
  for (let first = 0; first < rows.length; first += ROWS_PER_INSERT)
    await db.insert(alertDeliveries).values(rows.slice(first, first + ROWS_PER_INSERT));
}

/** Takes a channel's oldest waiting message, if it is due and nobody is sending it. The others wait behind it. */
export async function claimDelivery(db: Queries, channelId: string, forMs: number): Promise<DeliveryRow | undefined> {
  const oldest = db
    .select({ id: min(alertDeliveries.id) })
    .from(alertDeliveries)
    .where(and(eq(alertDeliveries.channelId, channelId), PENDING));
  const [claimed] = await db
    .update(alertDeliveries)
    .set({ claimedUntil: inMs(forMs), attempts: sql`${alertDeliveries.attempts} + 1` })
    .where(
      and(
        eq(alertDeliveries.id, oldest),
        PENDING,
        lte(alertDeliveries.nextAttemptAt, inMs(1)),
        or(isNull(alertDeliveries.claimedUntil), lt(alertDeliveries.claimedUntil, sql`now()`)),
        not(IS_MUTED),
      ),
    )
    .returning();
  return claimed;
}

export async function releaseDelivery(
  db: Queries,
  id: number,
  { state, error, retryInMs }: Pick<DeliveryRow, 'state' | 'error'> & { retryInMs: number },
): Promise<void> {
  await db
    .update(alertDeliveries)
    .set({ state, error, claimedUntil: null, nextAttemptAt: inMs(retryInMs) })
    .where(and(eq(alertDeliveries.id, id), PENDING));
}

/** For a channel that has just been mended. */
export async function retryDeliveriesNow(db: Queries, channelId: string): Promise<void> {
  await db
    .update(alertDeliveries)
    .set({ nextAttemptAt: sql`now()` })
    .where(and(eq(alertDeliveries.channelId, channelId), PENDING));
}

/** Unless later news of the same alert is waiting, the channel counts as not told, and hears again if it still fires. */
export async function forgetTelling(tx: Queries, { channelId, alert }: DeliveryRow): Promise<void> {
  const later = tx
    .select({ id: alertDeliveries.id })
    .from(alertDeliveries)
    .where(and(eq(alertDeliveries.channelId, channelId), PENDING, sql`alert->>'key' = ${alert.key}`));
  await tx
    .update(alerts)
    .set({ tracked: sql`${alerts.tracked} #- array['told', ${channelId}::text]` })
    .where(and(eq(alerts.key, alert.key), sql`tracked->>'firedAt' is not null and not exists ${later}`));
}

export async function selectDeliveries(db: Queries, limit: number): Promise<(DeliveryRow & { channelName: string })[]> {
  return db
    .select({ ...getTableColumns(alertDeliveries), channelName: alertChannels.name })
    .from(alertDeliveries)
    .innerJoin(alertChannels, eq(alertChannels.id, alertDeliveries.channelId))
    .orderBy(desc(alertDeliveries.id))
    .limit(limit);
}

export async function pruneDeliveries(db: Queries, nowMs: number): Promise<void> {
  const surplus = db
    .select({ id: alertDeliveries.id })
    .from(alertDeliveries)
    .orderBy(desc(alertDeliveries.id))
    .offset(KEPT.rows);
  const old = lt(alertDeliveries.createdAt, new Date(nowMs - KEPT.days * 86_400_000));
  await db
    .delete(alertDeliveries)
    .where(and(ne(alertDeliveries.state, 'pending'), or(old, inArray(alertDeliveries.id, surplus))));
}
