import type pg from 'pg';

/** One value from a table that an empty store, or an older release's, may lack. */
export async function readIfPresent(
  client: pg.ClientBase,
  table: string,
  expression: string,
): Promise<string | undefined> {
  const { rowCount } = await client.query('select where to_regclass($1) is not null', [table]);
  if (rowCount === 0) return undefined;
  const { rows } = await client.query<{ value: string | null }>(`select ${expression} as value from ${table}`);
  return rows[0]?.value ?? undefined;
}
