import {
  and,
  desc,
  eq,
  getTableColumns,
  inArray,
  isNull,
  lt,
  lte,
  min,
  ne,
  not,
  notInArray,
  or,
  sql,
  type SQL,
} from 'drizzle-orm';
import { alertChannels, alertDeliveries, alerts } from '../schema/alerts';
import type { Queries } from '../store';
import { IS_MUTED } from './settings';

export type DeliveryRow = typeof alertDeliveries.$inferSelect;

export const GIVE_UP_AFTER_MS = 24 * 3_600_000;
const ROWS_PER_INSERT = 1000;
const KEPT = { days: 30, rows: 2000 };
const PENDING = eq(alertDeliveries.state, 'pending');
const SILENCED = eq(alertDeliveries.state, 'silenced');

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
    // A silence may have begun during the attempt. It then keeps the message, unless that has arrived.
    .where(and(eq(alertDeliveries.id, id), state === 'delivered' ? or(PENDING, SILENCED) : PENDING));
}

const IS_LATEST = sql`(alert->>'change' = 'event' or not exists (
  select from ${alertDeliveries} later where later.channel_id = alert_deliveries.channel_id
    and later.id > alert_deliveries.id and later.alert->>'key' = alert_deliveries.alert->>'key'))`;

/**
 * A message that its receiver refused is set aside as failed, so that it holds up no other. It is still worth hearing
 * until its day is over, or later news of the same alert takes its place. A `fired` has no such end: where no runner
 * was up to give it up, it is the only way that the channel hears of an alert which still fires.
 */
const IS_STILL_NEWS = sql`(state = 'failed' and alert->>'change' <> 'test'
  and next_attempt_at < created_at + make_interval(secs => ${GIVE_UP_AFTER_MS / 1000})
  and (alert->>'change' in ('fired', 'worsened') or created_at > ${inMs(-GIVE_UP_AFTER_MS)})
  and ${IS_LATEST})`;

/** A silence has set it aside, and no later message about the same alert has taken its place. */
const IS_HELD = sql`(${SILENCED} and ${IS_LATEST})`;

/** The messages that may yet be sent, but for those that tell of an alert's end, which no silence holds. */
export async function selectUnsent(db: Queries): Promise<DeliveryRow[]> {
  return db
    .select()
    .from(alertDeliveries)
    .where(and(sql`alert->>'change' <> 'resolved'`, or(PENDING, IS_STILL_NEWS, IS_HELD)));
}

/** Each starts its 24 hours of attempts afresh, since a silence can last longer than those. */
export async function moveDeliveries(db: Queries, ids: number[], state: 'silenced' | 'pending'): Promise<void> {
  if (ids.length === 0) return;
  await db
    .update(alertDeliveries)
    .set({ state, createdAt: sql`now()` })
    .where(sql`${alertDeliveries.id} = any(${sql.param(ids)})`);
}

/** Queues the refused messages that are due, for the channels that have nothing else waiting. */
export async function offerRefusedAgain(db: Queries): Promise<void> {
  const busy = db.select({ id: alertDeliveries.channelId }).from(alertDeliveries).where(PENDING);
  await db
    .update(alertDeliveries)
    .set({ state: 'pending' })
    .where(
      and(lte(alertDeliveries.nextAttemptAt, inMs(1)), notInArray(alertDeliveries.channelId, busy), IS_STILL_NEWS),
    );
}

/** For a channel that has just been mended. */
export async function retryDeliveriesNow(db: Queries, channelId: string): Promise<void> {
  await db
    .update(alertDeliveries)
    .set({ state: 'pending', nextAttemptAt: sql`now()` })
    .where(and(eq(alertDeliveries.channelId, channelId), or(PENDING, IS_STILL_NEWS)));
}

/**
 * Unless later news of it is waiting, the channel hears of each such alert again if it still fires. It also hears of
 * the end, even where a silence or the mute keeps the rest back, since a pager may have the alert open.
 */
async function forget(tx: Queries, channelId: string, which?: SQL): Promise<void> {
  const waiting = tx
    .select({ key: sql`alert->>'key'` })
    .from(alertDeliveries)
    .where(and(eq(alertDeliveries.channelId, channelId), PENDING));
  await tx
    .update(alerts)
    .set({ tracked: sql`jsonb_set(${alerts.tracked}, array['told', ${channelId}::text], '"perhaps"', false)` })
    .where(and(which, sql`tracked->>'firedAt' is not null`, notInArray(alerts.key, waiting)));
}

/** For a message that was given up. */
export function forgetTelling(tx: Queries, { channelId, alert }: DeliveryRow): Promise<void> {
  return forget(tx, channelId, eq(alerts.key, alert.key));
}

/** For a new URL, which may or may not lead to the same pager. */
export function forgetWhatIsFiring(tx: Queries, channelId: string): Promise<void> {
  return forget(tx, channelId);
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
    .where(and(ne(alertDeliveries.state, 'pending'), not(IS_HELD), or(old, inArray(alertDeliveries.id, surplus))));
}
