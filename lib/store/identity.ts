import { sql } from 'drizzle-orm';
import type { DatabaseIdentity } from '@/lib/engine/contract/destination-admin';
import type { Queries } from './store';

export async function readStoreIdentity(db: Queries): Promise<DatabaseIdentity | undefined> {
  const { rows } = await db.execute<{ systemIdentifier: string; database: string }>(
    sql`select system_identifier::text as "systemIdentifier", current_database() as database from pg_control_system()`,
  );
  return rows[0];
}

export async function pingStore(db: Queries): Promise<void> {
  await db.execute(sql`select`);
}
