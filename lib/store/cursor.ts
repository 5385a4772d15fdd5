import { sql, type Column, type SQL } from 'drizzle-orm';
import type { Page } from '@/lib/model/monitoring/logs-api';

export function olderThan(table: { at: Column; id: Column }, cursor: string | undefined): SQL | undefined {
  if (cursor === undefined) return undefined;
  const [atMs = 0, id = 0] = cursor.split('-').map(Number);
  return sql`(${table.at}, ${table.id}) < (timestamptz 'epoch' + ${atMs} * interval '1 ms', ${id})`;
}

/** Takes up to `size` + 1 rows, newest first: the extra one only says that there are more. */
export function toPage<Row extends { at: Date; id: number }>(rows: Row[], size: number): Page<Row> {
  const last = rows.length > size ? rows[size - 1] : undefined;
  return { entries: rows.slice(0, size), nextCursor: last ? `${last.at.getTime()}-${last.id}` : null };
}
