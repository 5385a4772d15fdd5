// The source's tables whose rows a move leaves behind.
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import type { Session } from '../session-context';
import type { SchemaReading } from './read-schema';

/** Their OIDs, with those of the partitioned tables above them. */
export function unpublishedOids({ tables }: Session, { schema }: SchemaReading): number[] {
  const published = new Set(tables.all.flatMap(({ oid, isPublished }) => (isPublished ? oid : [])));
  return [...schema.items.values()].flatMap((item) =>
    item.kind === 'table' && !item.tables.some((oid) => published.has(oid)) ? item.tables : [],
  );
}

/**
 * A publication that lists its tables does not take in those that a migration adds later. Their definitions are carried
 * over, so the schemas would be equal and the rows lost. A table that is older than the publication was left out by choice.
 */
export async function assertNoneForgotten(
  client: pg.Client,
  publication: string,
  unpublished: number[],
): Promise<void> {
  if (unpublished.length === 0) return;
  // OIDs rise with time. The CASE keeps the size, which takes a lock, from being asked of any other table.
  const { rows } = await client.query<TableName>(
    `select nspname as schema, relname as name from pg_class c join pg_namespace n on n.oid = relnamespace
     where case when c.oid = any ($1) and c.oid > (select oid from pg_publication where pubname = $2)
       and relkind = 'r' and relpersistence = 'p' then pg_relation_size(c.oid) > 0 end order by 1, 2`,
    [unpublished, publication],
  );
  if (rows.length === 0) return;
  throw new DiagnosedError({
    code: 'cutover_blocked',
    summary: `These tables were made after the publication and are not in it, so their rows would be lost: ${listTables(rows)}.`,
    hint: `Add them to the publication, and begin the cutover again. First give a replica identity to any that has no primary key. If a table's rows need not move, empty it with TRUNCATE or make it unlogged.\n\nalter publication ${quoteName(publication)} add table ${rows.map(quoteTable).join(', ')};`,
  });
}
