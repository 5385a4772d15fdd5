import type pg from 'pg';
import { EXCLUSIVELY_LOCKED } from './exclusive-locks-sql';

export interface TableSize {
  /** Without indexes. */
  bytes: number;
  rowsEstimated: number | null;
}

// Measuring a table waits for its lock, so one that DDL holds or awaits is given the planner's figure instead.
// The count of rows is from the last ANALYZE, so like the planner this scales it by how much the table has grown since.
const SIZES_SQL = `
  with locked as materialized (${EXCLUSIVELY_LOCKED})
  select stored.owner as oid,
    sum(case when is_locked then counted_bytes else coalesce(pg_table_size(c.oid), 0) end)::float8 as bytes,
    round(sum(c.reltuples::float8 * case when is_locked or c.relpages = 0 then 1 else pg_relation_size(c.oid) / counted_bytes end)
      filter (where c.reltuples >= 0 and c.relkind <> 'p')) as "rowsEstimated"
  from unnest($1::oid[], $2::oid[]) stored (owner, oid) join pg_class c on c.oid = stored.oid,
    lateral (select c.oid in (table locked) as is_locked, c.relpages * current_setting('block_size')::float8 as counted_bytes) known
  group by stored.owner`;

export async function readTableSizes(
  client: pg.Client,
  tables: { oid: number; leaves: { oid: number }[] | null }[],
): Promise<Map<number, TableSize>> {
  const stored = tables.flatMap((table) => [table, ...(table.leaves ?? [])].map(({ oid }) => [table.oid, oid]));
  const { rows } = await client.query<TableSize & { oid: number }>(SIZES_SQL, [
    stored.map(([owner]) => owner),
    stored.map(([, oid]) => oid),
  ]);
  return new Map(rows.map(({ oid, ...size }) => [oid, size]));
}
