import { sql, type SQL, type SQLWrapper } from 'drizzle-orm';

/** Sorts as people expect a list, `t2` before `t10`. A numeric collation would too, but not every Postgres has ICU. */
export function naturalKey(text: SQLWrapper): SQL {
  const padded = sql`regexp_replace(translate(lower(${text}), '_', ' '), '[0-9]+', repeat('0', 19) || '\\&', 'g')`;
  return sql`regexp_replace(${padded}, '0*([0-9]{20})', '\\1', 'g')`;
}

/** For a generated column of a table that has `schema` and `name`. */
export const TABLE_SORT_KEY = naturalKey(sql`"schema" || chr(1) || "name"`);

/** Whatever the store's own collation, which may ignore spaces. */
export function byKey(key: SQLWrapper): SQL {
  return sql`${key} collate "C"`;
}
