import { and, asc, desc, eq, gt, ne, sql } from 'drizzle-orm';
import { generateSecret } from '@/lib/host/secrets';
import type { Role, RoleHolder } from '@/lib/model/access/roles';
import { newId, sha256 } from '../ids';
import { sessions, tokens } from '../schema/access';
import type { Queries, Store } from '../store';

export const SESSION_LIFETIME_S = 30 * 86_400;

export interface TokenHolder extends RoleHolder {
  tokenId: string;
  /** Its last use is on record to the minute, so that a poll is not a write. */
  isUseRecorded: boolean;
  needsConfirmation: boolean;
}

const HOLDER = {
  tokenId: tokens.id,
  name: tokens.name,
  role: tokens.role,
  needsConfirmation: tokens.needsConfirmation,
  isUseRecorded: sql<boolean>`coalesce(${tokens.lastUsedAt} > now() - interval '1 minute', false)`,
};

/**
 * A changed first token replaces the old one, and signs out the browsers that used it. Starting Tailrace with a token
 * confirms it, which is how an admin gets in after a restore.
 */
export async function ensureFirstToken(store: Store, token: string): Promise<void> {
  const hash = sha256(token);
  await store.transaction(async (tx) => {
    await tx.delete(tokens).where(and(eq(tokens.isFirst, true), ne(tokens.hash, hash)));
    await tx
      .insert(tokens)
      .values({ id: newId(), name: 'admin', role: 'admin', hash, isFirst: true })
      .onConflictDoNothing();
    await tx.update(tokens).set({ needsConfirmation: false }).where(eq(tokens.hash, hash));
  });
}

export async function insertToken(
  db: Queries,
  { name, role }: RoleHolder,
  createdBy: string,
): Promise<{ id: string; token: string }> {
  const [id, token] = [newId(), generateSecret()];
  await db.insert(tokens).values({ id, name, role, hash: sha256(token), createdBy });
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

export async function recordTokenUse(store: Store, id: string): Promise<void> {
  await store.db
    .update(tokens)
    .set({ lastUsedAt: sql`now()` })
    .where(eq(tokens.id, id));
}

export async function findTokenHolder(store: Store, token: string): Promise<TokenHolder | undefined> {
  const [holder] = await store.db
    .select(HOLDER)
    .from(tokens)
    .where(eq(tokens.hash, sha256(token)));
  return holder;
}

export async function insertSession(db: Queries, tokenId: string): Promise<string> {
  const secret = generateSecret();
  const expiresAt = sql`now() + make_interval(secs => ${SESSION_LIFETIME_S})`;
  await db.insert(sessions).values({ hash: sha256(secret), tokenId, expiresAt });
  return secret;
}

export async function findSessionHolder(store: Store, secret: string): Promise<TokenHolder | undefined> {
  const [holder] = await store.db
    .select(HOLDER)
    .from(sessions)
    .innerJoin(tokens, eq(tokens.id, sessions.tokenId))
    .where(and(eq(sessions.hash, sha256(secret)), gt(sessions.expiresAt, sql`now()`)));
  return holder;
}

/** Returns whether it was still there. */
export async function deleteSession(db: Queries, secret: string): Promise<boolean> {
  return (await db.delete(sessions).where(eq(sessions.hash, sha256(secret)))).rowCount === 1;
}
