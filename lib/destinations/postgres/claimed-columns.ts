// What a claim says of its table's columns is all in `owned_tables.column_names`, since a further column there would
// take an ALTER TABLE, which a second pipeline's role may not run. The array has up to three parts, divided by NULLs:
// the made columns, the adopted ones, and for a table that a user made its birth, its own columns and its attnums.

/** The columns that a pipeline writes, by the names that the source gives them. Any other is a user's own. */
export interface ClaimedColumns {
  /** Tailrace made them, and so may drop and retype them. */
  made: string[];
  /** Users made them, and Tailrace only fills them. */
  adopted: string[];
  /** The table is only now being claimed, so nothing that is known of an earlier one holds for it. */
  isNew?: boolean;
  /** Only for a table that a user made, and whose migrations may therefore be ahead of the source's. */
  users?: {
    /** The columns that it had besides the source's when it was claimed. Undefined until that has been recorded. */
    own: string[] | undefined;
    /** The written columns that have since been renamed at the destination, with their new names, or dropped. */
    storedAs: Map<string, string | null>;
    /** Those of the dropped ones whose names another column has been given. */
    remade?: string[];
  };
}

/** The names of a table's columns by their attnums. */
export type Layout = Record<string, string>;

export const layoutOf = (oid: string): string =>
  `(select json_object_agg(attnum, attname) from pg_attribute where attrelid = ${oid} and attnum > 0 and not attisdropped)`;

/**
 * Tells a table from its likeness in a restored dump, where attnums differ if columns had been dropped. No ALTER TABLE
 * touches the catalog's row for a system column.
 */
export const birthOf = (oid: string): string =>
  `(select format('born %s %s', attrelid, xmin) from pg_attribute where attrelid = ${oid} and attnum = -1)`;

/** `layout` is the table's present one, or null where the stored attnums do not hold for it. */
export function parseClaim(names: (string | null)[], layout: Layout | null): ClaimedColumns {
  const parts: string[][] = [[]];
  for (const name of names) {
    if (name === null) parts.push([]);
    else parts.at(-1)?.push(name);
  }
  const [made = [], adopted = [], [, own, attnums = '{}'] = []] = parts;
  if (own === undefined && (made.length > 0 || adopted.length === 0)) return { made, adopted };
  const places = layout ? (JSON.parse(attnums) as Record<string, number | null>) : {};
  const stored = Object.entries(places)
    .map(([name, attnum]): [string, string | null] => [name, layout?.[attnum ?? 0] ?? null])
    .filter(([name, storedName]) => name !== storedName);
  const unwritten = Object.entries(layout ?? {}).flatMap(([attnum, name]) =>
    Object.values(places).includes(Number(attnum)) ? [] : name,
  );
  const remade = stored.flatMap(([name, storedName]) => (storedName === null && unwritten.includes(name) ? name : []));
  const users = { own: own === undefined ? undefined : (JSON.parse(own) as string[]), storedAs: new Map(stored) };
  return { made, adopted, users: { ...users, remade } };
}

/** The values for `claimSql`. */
export function formatClaim({ made, adopted, users }: ClaimedColumns): unknown[] {
  if (!users && (made.length > 0 || adopted.length === 0))
    return [adopted.length > 0 ? [...made, null, ...adopted] : made, null, null];
  const storedNames = [...made, ...adopted].map((name) => [
    name,
    users?.storedAs.has(name) ? users.storedAs.get(name) : name,
  ]);
  return [[...made, null, ...adopted], JSON.stringify(users?.own ?? []), Object.fromEntries(storedNames)];
}

/** SQL for `column_names`, from three parameters of which the first has this number. */
export const claimSql = (oid: string, first: number): string => `
  $${first}::text[] || case when $${first + 1}::text is not null then array[null, ${birthOf(oid)}, $${first + 1}, (
    select coalesce(json_object_agg(key, attnum), '{}')::text from json_each_text($${first + 2}::json)
    left join pg_attribute on attrelid = ${oid} and attname = value)] end`;
