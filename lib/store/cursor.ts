import { and, gte, lte, sql, type Column, type SQL } from 'drizzle-orm';
import { boundsOf } from '@/lib/model/monitoring/history-ranges';
import type { Page } from '@/lib/model/monitoring/logs-api';
import type { TimeRange } from '@/lib/model/monitoring/time-range';

export function olderThan(table: { at: Column; id: Column }, cursor: string | undefined): SQL | undefined {
  if (cursor === undefined) return undefined;
  const [atMs = 0, id = 0] = cursor.split('-').map(Number);
  return sql`(${table.at}, ${table.id}) < (timestamptz 'epoch' + ${atMs} * interval '1 ms', ${id})`;
}

/** A preset has no end, since the store's clock, which dates the entries, may be ahead of this one. */
export function during(table: { at: Column }, range: TimeRange | undefined): SQL | undefined {
  return and(
    range && gte(table.at, new Date(boundsOf(range, Date.now()).fromMs)),
    typeof range === 'object' ? lte(table.at, new Date(range.toMs)) : undefined,
  );
}

/** Takes up to `size` + 1 rows, newest first: the extra one only says that there are more. */
export function toPage<Row extends { at: Date; id: number }>(rows: Row[], size: number): Page<Row> {
  const last = rows.length > size ? rows[size - 1] : undefined;
  return { entries: rows.slice(0, size), nextCursor: last ? `${last.at.getTime()}-${last.id}` : null };
}
