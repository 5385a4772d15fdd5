import { sql } from 'drizzle-orm';
import type { TrackedAlert } from '@/lib/model/alerts/tracking';
import { alerts } from './schema/alerts';
import type { Queries } from './store';

export async function selectAlerts(db: Queries): Promise<Map<string, TrackedAlert>> {
  const rows = await db.select().from(alerts).orderBy(alerts.key);
  return new Map(rows.map(({ key, tracked }) => [key, tracked]));
}

/** Writes only the rows that differ. */
export async function replaceAlerts(tx: Queries, tracked: TrackedAlert[]): Promise<void> {
  await tx.execute(sql`
    with next as (
      select value->'subject'->>'key' as key, value from jsonb_array_elements(${JSON.stringify(tracked)}::jsonb)
    ), gone as (
      delete from ${alerts} where key not in (select key from next)
    )
    insert into ${alerts} as known (key, tracked) select key, value from next
    on conflict (key) do update set tracked = excluded.tracked where known.tracked <> excluded.tracked`);
}
