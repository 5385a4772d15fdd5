import { and, desc, eq, sql } from 'drizzle-orm';
import { SHOWN_ID_LENGTH } from '@/lib/model/access/actor';
import { AUDIT_LIMITS } from '@/lib/model/audit/limits';
import type { AuditQuery } from '@/lib/model/audit/query';
import type { Page } from '@/lib/model/monitoring/logs-api';
import { rangeOf } from '@/lib/model/monitoring/time-range';
import { containsText } from '../contains-text';
import { during, olderThan, toPage } from '../cursor';
import { auditEntries } from '../schema/audit';
import type { Queries } from '../store';

export type AuditRow = typeof auditEntries.$inferSelect;

export async function insertAuditEntry(db: Queries, entry: Omit<AuditRow, 'id' | 'at'>): Promise<number> {
  const [row] = await db
    .insert(auditEntries)
    .values({ ...entry, at: sql`clock_timestamp()` })
    .returning({ id: auditEntries.id });
  if (!row) throw new Error('The state store did not keep an audit entry.');
  return row.id;
}

/** Settles an entry that was written ahead of its change. One whose change was not made is taken back. */
export async function settleAuditEntry(db: Queries, id: number, wasMade: boolean): Promise<void> {
  const change = wasMade ? db.update(auditEntries).set({ isConfirmed: true }) : db.delete(auditEntries);
  await change.where(eq(auditEntries.id, id));
}

/** The values alone, so that a search for "before" or "name" does not find every entry by its JSON's keys. */
const SEARCHED = sql`concat_ws(' ', actor ->> 'name', actor ->> 'id', action, subject ->> 'name', subject ->> 'id', message,
  (select string_agg(concat_ws(' ', one ->> 'field', one ->> 'before', one ->> 'after'), ' ')
   from jsonb_array_elements(changes) one))`;

export async function selectAuditEntries(db: Queries, query: AuditQuery, size: number): Promise<Page<AuditRow>> {
  const { search, kind, action, actor, subject, cursor } = query;
  const matches = and(
    kind && sql`starts_with(action, ${`${kind}.`})`,
    action ? eq(auditEntries.action, action) : undefined,
    actor ? sql`${actor} in (actor ->> 'id', left(actor ->> 'id', ${SHOWN_ID_LENGTH}), actor ->> 'kind')` : undefined,
    subject ? sql`${subject} in (subject ->> 'id', split_part(subject ->> 'id', '/', 1))` : undefined,
    during(auditEntries, rangeOf(query)),
    olderThan(auditEntries, cursor),
    search ? containsText(SEARCHED, search) : undefined,
  );
  const rows = await db
    .select()
    .from(auditEntries)
    .where(matches)
    .orderBy(desc(auditEntries.at), desc(auditEntries.id))
    .limit(size + 1);
  return toPage(rows, size);
}

export async function pruneAuditEntries(db: Queries, nowMs: number): Promise<void> {
  const { years, sessionEntriesPerActor } = AUDIT_LIMITS;
  await db.delete(auditEntries).where(sql`at < to_timestamp(${nowMs / 1000}) - make_interval(years => ${years})`);
  // Any token can sign in without end, as a wall display that reloads its link does. Refusals are counted together,
  // since at some providers a stranger can make any number of accounts.
  const whose = sql`case when action <> 'session.refuse' then actor ->> 'id' end`;
  await db.execute(sql`
    delete from ${auditEntries} where id in (
      select id from (
        select id, row_number() over (partition by ${whose} order by at desc, id desc) as place
        from ${auditEntries} where starts_with(action, 'session.')
      ) ranked where place > ${sessionEntriesPerActor}
    )`);
}
