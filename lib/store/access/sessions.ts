import { and, eq, gt, inArray, isNotNull, sql } from 'drizzle-orm';
import { generateSecret } from '@/lib/host/secrets';
import type { Role } from '@/lib/model/access/roles';
import { sha256 } from '../ids';
import { people, sessions, tokens } from '../schema/access';
import type { Queries, Store } from '../store';
import { isThisMinute, TOKEN_HOLDER, type Holder } from './tokens';

const PERSON_HOLDER = {
  kind: sql<'person'>`'person'`,
  id: people.id,
  name: people.name,
  role: sql<Role>`${people.role}`,
  isUseRecorded: isThisMinute(people.lastSeenAt),
};

export const IS_LIVE = gt(sessions.expiresAt, sql`now()`);

export async function insertSession(
  db: Queries,
  { kind, id }: Pick<Holder, 'kind' | 'id'>,
  lifetimeS: number,
): Promise<string> {
  const secret = generateSecret();
  const expiresAt = sql`now() + make_interval(secs => ${lifetimeS})`;
  const owner = kind === 'token' ? { tokenId: id } : { personId: id };
  await db.insert(sessions).values({ hash: sha256(secret), ...owner, expiresAt });
  return secret;
}

/** A session has the role that its token or person has now, and ends when its token expires. */
export async function findSessionHolder({ db }: Store, secret: string): Promise<Holder | undefined> {
  const isThisOne = and(eq(sessions.hash, sha256(secret)), IS_LIVE);
  const [token] = await db
    .select(TOKEN_HOLDER)
    .from(sessions)
    .innerJoin(tokens, eq(tokens.id, sessions.tokenId))
    .where(isThisOne);
  if (token) return token.isExpired ? undefined : token;
  const [person] = await db
    .select(PERSON_HOLDER)
    .from(sessions)
    .innerJoin(people, eq(people.id, sessions.personId))
    .where(and(isThisOne, isNotNull(people.role)));
  return person;
}

/** Returns whether it was still there. */
export async function deleteSession(db: Queries, secret: string): Promise<boolean> {
  return (await db.delete(sessions).where(eq(sessions.hash, sha256(secret)))).rowCount === 1;
}

/** These two return how many sessions they ended. */
export async function deleteSessionsOf(db: Queries, personId: string): Promise<number> {
  return (await db.delete(sessions).where(and(eq(sessions.personId, personId), IS_LIVE))).rowCount ?? 0;
}

export async function deleteSessionsUnderOtherRules(db: Queries, rulesHash: string | null): Promise<number> {
  const admittedOtherwise = db
    .select({ id: people.id })
    .from(people)
    .where(sql`${people.rulesHash} is distinct from ${rulesHash}`);
  return (await db.delete(sessions).where(and(inArray(sessions.personId, admittedOtherwise), IS_LIVE))).rowCount ?? 0;
}
