import type pg from 'pg';
import { EXCLUSIVELY_LOCKED } from './exclusive-locks-sql';

export interface TableSize {
  /** Without indexes. */
  bytes: number;
  rowsEstimated: number | null;
}

// Measuring a table waits for its lock, so one that DDL holds or awaits is given the planner's figure instead.
const SIZES_SQL = `
  with locked as materialized (${EXCLUSIVELY_LOCKED})
  select stored.owner as oid,
    sum(case when c.oid in (select relation from locked) then c.relpages::int8 * current_setting('block_size')::int8
             else coalesce(pg_table_size(c.oid), 0) end)::float8 as bytes,
    sum(c.reltuples::float8) filter (where c.reltuples >= 0) as "rowsEstimated"
  from unnest($1::oid[], $2::oid[]) stored (owner, oid) join pg_class c on c.oid = stored.oid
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
