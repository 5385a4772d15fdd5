import { eq, sql } from 'drizzle-orm';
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
