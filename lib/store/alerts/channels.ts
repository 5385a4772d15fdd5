import { and, asc, count, eq, getTableColumns, sql } from 'drizzle-orm';
import { newId } from '../ids';
import { alertChannels, alertDeliveries } from '../schema/alerts';
import { pipelines } from '../schema/wanted';
import type { Queries } from '../store';

export type ChannelRow = typeof alertChannels.$inferSelect;
type NewChannel = Omit<typeof alertChannels.$inferInsert, 'id'>;

export interface ChannelRecord extends ChannelRow {
  pipelineNames: string[];
  sourceIds: string[];
  waitingCount: number;
  nextAttemptAt: Date | null;
}

/** A deleted pipeline's ID stays in the column, and is left out here. So the list may become empty, but never null. */
const CHOSEN = sql`from ${pipelines} chosen where chosen.id = any(${alertChannels.pipelineIds})`;

export async function selectChannels(db: Queries): Promise<ChannelRecord[]> {
  return db
    .select({
      ...getTableColumns(alertChannels),
      pipelineIds: sql<string[] | null>`case when ${alertChannels.pipelineIds} is not null
        then array(select chosen.id ${CHOSEN} order by chosen.id collate "C") end`,
      pipelineNames: sql<string[]>`array(select chosen.name ${CHOSEN} order by lower(chosen.name))`,
      sourceIds: sql<string[]>`array(select distinct chosen.source_id ${CHOSEN})`,
      waitingCount: count(alertDeliveries.id),
      nextAttemptAt: sql`(array_agg(${alertDeliveries.nextAttemptAt} order by ${alertDeliveries.id}))[1]`.mapWith(
        alertDeliveries.nextAttemptAt,
      ),
    })
    .from(alertChannels)
    .leftJoin(
      alertDeliveries,
      and(eq(alertDeliveries.channelId, alertChannels.id), eq(alertDeliveries.state, 'pending')),
    )
    .groupBy(alertChannels.id)
    .orderBy(asc(alertChannels.createdAt), asc(alertChannels.id));
}

export async function findChannel(db: Queries, id: string): Promise<ChannelRecord | undefined> {
  return (await selectChannels(db)).find((channel) => channel.id === id);
}

export async function insertChannel(db: Queries, channel: NewChannel): Promise<string> {
  const id = newId();
  await db.insert(alertChannels).values({ id, ...channel });
  return id;
}

export async function changeChannel(db: Queries, id: string, change: Partial<ChannelRow>): Promise<void> {
  await db.update(alertChannels).set(change).where(eq(alertChannels.id, id));
}

/** Returns whether there was such a channel. */
export async function removeChannel(db: Queries, id: string): Promise<boolean> {
  return (await db.delete(alertChannels).where(eq(alertChannels.id, id))).rowCount === 1;
}

/** `error` is null for a success. An attempt that was under way while the channel was edited says nothing of it now. */
export async function recordChannelAttempt(
  db: Queries,
  { id, type, secret }: ChannelRow,
  error: string | null,
): Promise<void> {
  await db
    .update(alertChannels)
    .set({ lastError: error, ...(error === null && { lastDeliveredAt: sql`now()` }) })
    .where(and(eq(alertChannels.id, id), eq(alertChannels.type, type), eq(alertChannels.secret, secret)));
}
