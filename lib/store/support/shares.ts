import { and, desc, eq, gt, sql } from 'drizzle-orm';
import { generateSecret } from '@/lib/host/secrets';
import { newId, sha256 } from '../ids';
import { shares } from '../schema/access';
import type { Queries } from '../store';

export type ShareRow = Omit<typeof shares.$inferSelect, 'hash'>;

const UNEXPIRED = gt(shares.expiresAt, sql`now()`);

export async function insertShare(
  db: Queries,
  share: Omit<ShareRow, 'id' | 'needsConfirmation'>,
): Promise<{ id: string; secret: string }> {
  const [id, secret] = [newId(), generateSecret()];
  await db.insert(shares).values({ ...share, id, hash: sha256(secret) });
  return { id, secret };
}

export async function selectShares(db: Queries, pipelineId: string): Promise<ShareRow[]> {
  return db
    .select()
    .from(shares)
    .where(and(eq(shares.pipelineId, pipelineId), UNEXPIRED))
    .orderBy(desc(shares.createdAt));
}

export async function findShare(db: Queries, secret: string): Promise<ShareRow | undefined> {
  const [share] = await db
    .select()
    .from(shares)
    .where(and(eq(shares.hash, sha256(secret)), UNEXPIRED, eq(shares.needsConfirmation, false)));
  return share;
}

export async function markShareConfirmed(db: Queries, id: string): Promise<void> {
  await db.update(shares).set({ needsConfirmation: false }).where(eq(shares.id, id));
}

/** Returns whether there was such a share. */
export async function removeShare(db: Queries, pipelineId: string, id: string): Promise<void> {
  await db.delete(shares).where(and(eq(shares.pipelineId, pipelineId), eq(shares.id, id)));
}
