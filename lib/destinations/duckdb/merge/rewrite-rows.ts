// Tailrace's tables have no primary key, whose index would have to fit in memory. A changed row is deleted and inserted,
// which is also how DuckDB itself updates lists. In queries, `t` is the table, and new rows have the columns c0, c1, and so on.
import { storeValue } from '../column-types';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { quoteName, quoteTable } from '../sql';
import { hasAttachments, type StoredLayout } from './stored-layout';

export const storedValues = ({ columns }: Layout): string[] => columns.map(({ name }) => `t.${quoteName(name)}`);
export const newValues = ({ columns }: Layout): string[] => columns.map((_, index) => `c${index}`);
export const pick = (values: string[], indexes: number[]): string[] => indexes.map((index) => values[index] ?? '');

/** Tells apart what equality does not, such as an interval of one day and one of 24 hours. */
export function rowDigest(values: string[]): string {
  return `md5_number(to_json([${values.map((value) => `${value}::varchar`).join(', ')}]))`;
}

export function insertInto(layout: Layout, extras: string[] = []): string {
  const names = [...layout.columns.map(({ name }) => name), ...extras];
  return `insert into ${quoteTable(layout)} (${names.map(quoteName).join(', ')})`;
}

/**
 * Deletes the rows for which `removes` holds, and inserts those of the query `rows`. A new row that has the key of a
 * deleted one, or with no key all its values, counts as the same row. It keeps that row's values in users' own columns,
 * and where a foreign key may point at it, it is updated in place if DuckDB can do that.
 */
export async function rewriteRows(
  database: Database,
  layout: StoredLayout,
  removes: string,
  rows: string,
): Promise<void> {
  const { columns, key, extras, isReferenced } = layout;
  const [table, stored, values] = [`${quoteTable(layout)} t`, storedValues(layout), newValues(layout)];
  if (!hasAttachments(layout)) {
    await database.run(
      `delete from ${table} where ${removes}; ${insertInto(layout)} select ${values.join(', ')} from (${rows})`,
    );
    return;
  }
  const all = columns.map((_, index) => index);
  const updatable = key.length > 0 ? all.filter((index) => columns[index]?.isUpdatable && !key.includes(index)) : [];
  const fixed = all.filter((index) => !updatable.includes(index));
  const identity = (of: string[]): string => rowDigest(key.length > 0 ? pick(of, key) : of);
  const describe = (of: string[]): string =>
    `${identity(of)} as identity, row_number() over (partition by ${identity(of)}) as nth,
     count(*) over (partition by ${identity(of)}) as alike, ${isReferenced ? rowDigest(pick(of, fixed)) : 'null'} as fixed`;
  const carried = extras.map((_, index) => `x${index}`);
  await database.run(`
    create or replace temp table incoming as select ${values.join(', ')}, ${describe(values)} from (${rows});
    create or replace temp table outgoing as
    select ${[describe(stored), ...extras.map((name, index) => `t.${quoteName(name)} as x${index}`)].join(', ')}
    from ${table} where ${removes};
    create or replace temp table staying as
    select identity from incoming join outgoing using (identity, alike, fixed) where alike = 1;
    delete from ${table} where ${removes} ${isReferenced ? `and ${identity(stored)} not in (from staying)` : ''}`);
  if (isReferenced && updatable.length > 0) {
    await database.run(`update ${table}
      set ${updatable.map((index) => `${quoteName(columns[index]?.name ?? '')} = s.c${index}`).join(', ')}
      from (from incoming semi join staying using (identity)) s
      where ${key.map((index) => `${stored[index] ?? ''} = s.c${index}`).join(' and ')}`);
  }
  // A row that is really new names none of the users' columns, and so gets their defaults.
  await database.run(`
    ${insertInto(layout, extras)} select ${[...values, ...carried].join(', ')}
    from incoming join outgoing using (identity, nth) where identity not in (from staying);
    ${insertInto(layout)} select ${values.join(', ')} from incoming anti join outgoing using (identity, nth)`);
}

/**
 * Makes the rows for which `condition` holds equal to those of `wanted`, a table with the layout's names and types. Rows
 * that are right already are not touched. It counts alike rows, and so needs no key.
 */
export async function writeDifference(
  database: Database,
  layout: StoredLayout,
  wanted: string,
  condition = 'true',
): Promise<void> {
  const values = layout.columns.map(
    (column, index) => `${storeValue(quoteName(column.name), column, index)} as c${index}`,
  );
  const rows = `(select ${values.join(', ')} from ${wanted})`;
  const [ours, theirs] = [rowDigest(newValues(layout)), rowDigest(storedValues(layout))];
  const wrong = await database.count(`create or replace temp table wrong as
    select digest from (select ${ours} as digest, 1 as side from ${rows}
                        union all select ${theirs}, -1 from ${quoteTable(layout)} t where ${condition})
    group by digest having sum(side) <> 0`);
  if (wrong === 0) return;
  const removes = `(${condition}) and ${theirs} in (from wrong)`;
  await rewriteRows(database, layout, removes, `from ${rows} where ${ours} in (from wrong)`);
}
