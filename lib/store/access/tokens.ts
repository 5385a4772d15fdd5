import { and, asc, desc, eq, gt, ne, sql } from 'drizzle-orm';
import { generateSecret } from '@/lib/host/secrets';
import type { Actor } from '@/lib/model/access/roles';
import { newId, sha256 } from '../ids';
import { sessions, tokens } from '../schema/access';
import type { Store } from '../store';

export const SESSION_LIFETIME_S = 30 * 86_400;

export interface TokenHolder extends Actor {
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
  store: Store,
  { name, role }: Actor,
  createdBy: string,
): Promise<{ id: string; token: string }> {
  const [id, token] = [newId(), generateSecret()];
  await store.db.insert(tokens).values({ id, name, role, hash: sha256(token), createdBy });
  return { id, token };
}

export async function selectTokens(store: Store): Promise<(typeof tokens.$inferSelect)[]> {
  return store.db.select().from(tokens).orderBy(desc(tokens.isFirst), asc(tokens.createdAt));
}

/** Its browser sessions go with it. */
export async function deleteToken(store: Store, id: string): Promise<void> {
  await store.db.delete(tokens).where(eq(tokens.id, id));
}

/** Returns whether there is such a token. */
export async function markTokenConfirmed(store: Store, id: string): Promise<boolean> {
  const { rowCount } = await store.db.update(tokens).set({ needsConfirmation: false }).where(eq(tokens.id, id));
  return rowCount === 1;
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

export async function insertSession(store: Store, tokenId: string): Promise<string> {
  const secret = generateSecret();
  const expiresAt = sql`now() + make_interval(secs => ${SESSION_LIFETIME_S})`;
  await store.db.insert(sessions).values({ hash: sha256(secret), tokenId, expiresAt });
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

export async function deleteSession(store: Store, secret: string): Promise<void> {
  await store.db.delete(sessions).where(eq(sessions.hash, sha256(secret)));
}
