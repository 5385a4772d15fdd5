import { sql } from 'drizzle-orm';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Queries, Store } from './store';

export async function readStoreIdentity(db: Queries): Promise<DatabaseIdentity | undefined> {
  const { rows } = await db.execute<{ systemIdentifier: string; database: string }>(
    sql`select system_identifier::text as "systemIdentifier", current_database() as database from pg_control_system()`,
  );
  return rows[0];
}

/** Lets a caller that also speaks to other servers run its own statements here, in one transaction. */
export function visitStore<Result>(
  store: Store,
  work: (ask: (text: string) => Promise<unknown[]>) => Promise<Result>,
): Promise<Result> {
  return store.transaction((tx) => work(async (text) => (await tx.execute(sql.raw(text))).rows));
}
