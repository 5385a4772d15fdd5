import type pg from 'pg';
import type { Tuple } from '@/lib/postgres/protocol/tuple';
import { tupleKey } from '@/lib/postgres/protocol/tuple-key';

/** Whether a user has added a unique index, a foreign key or a trigger, which may mind how changes are ordered and grouped. */
export async function hasUserRules(client: pg.Client, relationOid: number): Promise<boolean> {
  const { rowCount } = await client.query({
    name: 'find_user_rules',
    text: `select from pg_index where indrelid = $1 and not indisprimary and (indisunique or indisexclusion)
           union all select from pg_trigger where tgrelid = $1`,
    values: [relationOid],
  });
  return rowCount !== 0;
}

/** Scattered rows are found a fifth faster in their index's order. Only whole numbers are cheap enough to sort. */
export function inKeyOrder(rows: Tuple[], keyIndex: number): Tuple[] {
  const isKey = Array.from({ length: keyIndex + 1 }, (_, index) => index === keyIndex);
  const keyed: { key: number; row: Tuple }[] = [];
  for (const row of rows) {
    const key = tupleKey(row, isKey);
    if (typeof key !== 'number') return rows;
    keyed.push({ key, row });
  }
  return keyed.sort((a, b) => a.key - b.key).map(({ row }) => row);
}
