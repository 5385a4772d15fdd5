// Read-only is only a default in Postgres, which any session can override, and a cutover may not have set it at all.
import type pg from 'pg';
import { compareCounts, type WriteCounts } from '@/lib/model/moves/cutover';
import { listNames, MOST_NAMED } from '@/lib/model/tables/table-list';
import { readSystemIdentifier } from '@/lib/postgres/connection/server-facts';
import { readWriteCounts } from '@/lib/postgres/freeze';
import { findWriteCounts, replaceWriteCounts, type CutoverRow } from '@/lib/store/moves/cutovers';
import { recordActivity } from '@/lib/store/pipelines/activity';
import type { SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { withOldDatabase } from './old-database';

type Look = ReturnType<typeof compareCounts> & { firstTables: string[] };

async function look(client: pg.Client, { identity }: SourceRow, stored: WriteCounts | null): Promise<Look | undefined> {
  // The old server's name is often given to the new one, where writes are welcome.
  if (identity && (await readSystemIdentifier(client)) !== identity.systemIdentifier) return undefined;
  const counts = await readWriteCounts(client);
  const comparison = compareCounts(stored ?? counts, counts);
  if (comparison.grownOids.length === 0) return { ...comparison, firstTables: [] };
  const { rows } = await client.query<{ label: string }>(
    `select nspname || '.' || relname as label from pg_class c join pg_namespace n on n.oid = relnamespace
     where c.oid = any ($1) order by 1 limit $2`,
    [comparison.grownOids, MOST_NAMED],
  );
  return { ...comparison, firstTables: rows.map(({ label }) => label) };
}

/** One look for writes since the cutover. A database that does not answer has been switched off, which is no fault. */
export async function watchOldDatabase(store: Store, source: SourceRow, cutover: CutoverRow): Promise<void> {
  const stored = await findWriteCounts(store.db, cutover.id);
  const seen = await withOldDatabase(store, source, (client) => look(client, source, stored)).catch(() => undefined);
  if (!seen) return;
  const { base, hasFallen, grownOids, firstTables } = seen;
  const isNews = grownOids.length > (cutover.lateWrites?.tableCount ?? 0);
  if (stored && !hasFallen && !isNews) return;
  const noticedAt = cutover.lateWrites?.noticedAt ?? new Date().toISOString();
  const lateWrites = isNews ? { noticedAt, tableCount: grownOids.length, firstTables } : undefined;
  await store.transaction(async (tx) => {
    const isStored = await replaceWriteCounts(tx, cutover.id, stored, { writeCounts: base, lateWrites });
    if (!isStored || !isNews || cutover.lateWrites) return;
    const summary = `The old database was written to after the cutover, in ${listNames(firstTables, grownOids.length)}.`;
    await recordActivity(tx, cutover.pipelineId, { kind: 'error', summary });
  });
}
