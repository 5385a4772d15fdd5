import pg from 'pg';
import { expect } from 'vitest';
import type { TestDatabase } from './test-database';

// By other means than the engine's own reading of the catalog, so that a fault there cannot hide itself.
export const PUBLISHED = `
  select schemaname as schema, tablename as name, relkind = 'p' as root, to_jsonb(t) ->> 'rowfilter' as filter,
    array(select attname::text from pg_attribute
          where attrelid = c.oid and attnum > 0 and not attisdropped
            and (attgenerated = '' or current_setting('server_version_num')::int >= 180000)
            and coalesce(to_jsonb(t) -> 'attnames' ? attname, true) order by attname) as columns
  from pg_publication_tables t join pg_class c on c.oid = format('%I.%I', schemaname, tablename)::regclass
  where pubname = $1 order by 1, 2`;

const quote = pg.escapeIdentifier;

/** Each row's text, or its hash where it is long, sorted. */
export async function readRows(client: pg.Pool, from: string, columns: string[]): Promise<string[]> {
  const line = `row(${columns.map((name) => quote(name)).join(', ')})::text`;
  const { rows } = await client.query({
    text: `select case when length(line) > 200 then left(line, 100) || md5(convert_to(line, 'UTF8')) else line end
           from (select ${line} as line from ${from}) lines`,
    rowMode: 'array',
  });
  return rows.flat().sort();
}

/** Fails unless the destination has just the rows and columns that the source publishes. */
export async function expectSameRows(
  source: TestDatabase,
  destination: TestDatabase,
  { publication = 'p', schemaPrefix = '', except = [] as string[], ownColumns = [] as string[] } = {},
): Promise<void> {
  const [from, to] = [source.reader, destination.reader];
  const { rows: tables } = await from.query(PUBLISHED, [publication]);
  for (const { schema, name, root, filter, columns } of tables.filter((table) => !except.includes(table.name))) {
    const target = `${quote(schemaPrefix + schema)}.${quote(name)}`;
    const present = await to.query(
      'select attname from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped order by 1',
      [target],
    );
    expect(
      present.rows.map(({ attname }) => attname).filter((column) => !ownColumns.includes(column)),
      `the columns of ${name}`,
    ).toEqual(columns);
    const published = `${root ? '' : 'only'} ${quote(schema)}.${quote(name)} ${filter ? `where ${filter}` : ''}`;
    const [want, got] = await Promise.all([readRows(from, published, columns), readRows(to, target, columns)]);
    // Compared plainly first, as a difference between long lists is slow to describe.
    if (got.join('\n') !== want.join('\n')) expect(firstDifferences(got, want), `the rows of ${name}`).toEqual({});
  }
}

export function firstDifferences(got: string[], want: string[]) {
  const [has, wanted] = [new Set(got), new Set(want)];
  return {
    counts: { destination: got.length, source: want.length },
    onlyAtDestination: got.filter((row) => !wanted.has(row)).slice(0, 5),
    onlyAtSource: want.filter((row) => !has.has(row)).slice(0, 5),
  };
}
