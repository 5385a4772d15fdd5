import { sql } from 'drizzle-orm';
import type { Queries } from './store';

export const WAKE_CHANNEL = 'tailrace_wanted';

/** Inside a transaction, runners hear of it at the commit. */
export async function wakeRunners(db: Queries): Promise<void> {
  await db.execute(sql`select pg_notify(${WAKE_CHANNEL}, '')`);
}
