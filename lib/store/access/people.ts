import { and, asc, eq, getTableColumns, lt, sql } from 'drizzle-orm';
import { sha256 } from '../ids';
import { people, sessions } from '../schema/access';
import type { Queries } from '../store';
import { IS_LIVE } from './sessions';

const KEPT_MS = 90 * 86_400_000;

export type PersonRow = typeof people.$inferSelect;

/** Worked out and not drawn, so that the audit log has one ID for a person whether or not they have a row here. */
export function personId(issuer: string, subject: string): string {
  return sha256(JSON.stringify([issuer, subject])).slice(0, 32);
}

/** Sign-ins and sign-outs of one person take turns from here on. */
export async function lockPerson(tx: Queries, id: string): Promise<PersonRow | undefined> {
  const [person] = await tx.select().from(people).where(eq(people.id, id)).for('update');
  return person;
}

export async function savePerson(db: Queries, person: Omit<PersonRow, 'lastSeenAt'>): Promise<void> {
  const row = { ...person, lastSeenAt: sql`now()` };
  await db.insert(people).values(row).onConflictDoUpdate({ target: people.id, set: row });
}

export async function recordPersonSeen(db: Queries, id: string): Promise<void> {
  await db
    .update(people)
    .set({ lastSeenAt: sql`now()` })
    .where(eq(people.id, id));
}

export async function selectPeople(db: Queries): Promise<(PersonRow & { sessionCount: number })[]> {
  return db
    .select({ ...getTableColumns(people), sessionCount: sql<number>`count(${sessions.hash})::int` })
    .from(people)
    .leftJoin(sessions, and(eq(sessions.personId, people.id), IS_LIVE))
    .groupBy(people.id)
    .orderBy(sql`lower(${people.name})`, asc(people.id));
}

export async function prunePeople(db: Queries, nowMs: number): Promise<void> {
  await db.delete(people).where(lt(people.lastSeenAt, new Date(nowMs - KEPT_MS)));
}
