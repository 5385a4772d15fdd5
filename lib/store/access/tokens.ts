import { and, asc, desc, eq, ne, sql, type Column, type SQL } from 'drizzle-orm';
import { generateSecret } from '@/lib/host/secrets';
import { TAILRACE, type Actor } from '@/lib/model/access/actor';
import type { Role, RoleHolder } from '@/lib/model/access/roles';
import { insertAuditEntry } from '../audit/entries';
import { newId, sha256 } from '../ids';
import { tokens } from '../schema/access';
import type { Queries, Store } from '../store';

/** The token or person behind a request. */
export interface Holder extends RoleHolder {
  kind: 'token' | 'person';
  id: string;
  /** Its last use is on record to the minute, so that a poll is not a write. */
  isUseRecorded: boolean;
  needsConfirmation?: boolean;
  isExpired?: boolean;
}

export function isThisMinute(time: Column): SQL<boolean> {
  return sql`coalesce(${time} > now() - interval '1 minute', false)`;
}

export const TOKEN_HOLDER = {
  kind: sql<'token'>`'token'`,
  id: tokens.id,
  name: tokens.name,
  role: tokens.role,
  needsConfirmation: tokens.needsConfirmation,
  isUseRecorded: isThisMinute(tokens.lastUsedAt),
  isExpired: sql<boolean>`coalesce(${tokens.expiresAt} <= now(), false)`,
};

/**
 * A changed first token replaces the old one, and signs out the browsers that used it. Starting Tailrace with a token
 * confirms it and lifts any expiry, so that an admin can always get in, as after a restore.
 */
export async function ensureFirstToken(store: Store, token: string): Promise<void> {
  const hash = sha256(token);
  await store.transaction(async (tx) => {
    const [replaced] = await tx
      .delete(tokens)
      .where(and(eq(tokens.isFirst, true), ne(tokens.hash, hash)))
      .returning({ id: tokens.id, name: tokens.name });
    if (replaced) {
      const message = 'Replaced the first token, as Tailrace was started with another.';
      await insertAuditEntry(tx, {
        actor: TAILRACE,
        action: 'token.replace',
        subject: replaced,
        message,
        changes: [],
        isConfirmed: true,
      });
    }
    await tx
      .insert(tokens)
      .values({ id: newId(), name: 'admin', role: 'admin', hash, isFirst: true })
      .onConflictDoNothing();
    await tx.update(tokens).set({ needsConfirmation: false, expiresAt: null }).where(eq(tokens.hash, hash));
  });
}

export async function insertToken(
  db: Queries,
  { name, role, expiresAt }: RoleHolder & { expiresAt?: Date | null },
  creator: Actor,
): Promise<{ id: string; token: string }> {
  const [id, token] = [newId(), generateSecret()];
  await db.insert(tokens).values({ id, name, role, hash: sha256(token), createdBy: creator.name, creator, expiresAt });
  return { id, token };
}

export async function selectTokens(store: Store): Promise<(typeof tokens.$inferSelect)[]> {
  return store.db.select().from(tokens).orderBy(desc(tokens.isFirst), asc(tokens.createdAt));
}

/** Its browser sessions go with it. Returns whether it was still there. */
export async function deleteToken(db: Queries, id: string): Promise<boolean> {
  return (await db.delete(tokens).where(eq(tokens.id, id))).rowCount === 1;
}

/** Returns the token, if it needed confirming. */
export async function markTokenConfirmed(
  db: Queries,
  id: string,
): Promise<{ id: string; name: string; role: Role } | undefined> {
  const [token] = await db
    .update(tokens)
    .set({ needsConfirmation: false })
    .where(and(eq(tokens.id, id), eq(tokens.needsConfirmation, true)))
    .returning();
  return token;
}

export async function recordTokenUse(db: Queries, id: string): Promise<void> {
  await db
    .update(tokens)
    .set({ lastUsedAt: sql`now()` })
    .where(eq(tokens.id, id));
}

export async function findTokenHolder(store: Store, token: string): Promise<Holder | undefined> {
  const [holder] = await store.db
    .select(TOKEN_HOLDER)
    .from(tokens)
    .where(eq(tokens.hash, sha256(token)));
  return holder;
}
