// Tailrace's tables have no primary key, whose index would have to fit in memory. A changed row is deleted and inserted,
// which is also how DuckDB itself updates lists. In queries, `t` is the table, and new rows have the columns c0, c1, and so on.
import { DELETED_AT } from '@/lib/model/rules/delivered-shape';
import { storeValue } from '../column-types';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { quoteName, quoteTable } from '../sql';
import { hasAttachments, type StoredLayout } from './stored-layout';

/** Two values of these types can be equal and yet differ, as do one day and 24 hours, or 0 and -0. */
const LOOSELY_EQUAL = /^(FLOAT|DOUBLE|INTERVAL|TIME WITH)/;

interface Replacement {
  rows: string;
  /** Picks out the stored rows whose place they take. */
  condition: string;
}

export const storedValues = ({ columns }: StoredLayout): string[] =>
  columns.map(({ name, mayBeCollated }) => `(t.${quoteName(name)}${mayBeCollated ? ' collate "binary"' : ''})`);
export const newValues = ({ columns }: Layout): string[] => columns.map((_, index) => `c${index}`);
export const pick = (values: string[], indexes: number[]): string[] => indexes.map((index) => values[index] ?? '');

export const isLive = ({ keeps }: Layout): string => (keeps === 'deleted' ? `t.${DELETED_AT.name} is null` : 'true');

/** Of a row's `values`, or of those at `indexes`. A sort key spells them exactly, at far less cost than their text. */
export function rowDigest({ columns }: StoredLayout, values: string[], indexes = [...values.keys()]): string {
  const exact = columns.map(
    ({ storedType }, index) => `${values[index] ?? ''}${LOOSELY_EQUAL.test(storedType) ? '::varchar' : ''}`,
  );
  // Without a text among its parts, a short sort key would be a number instead of bytes.
  const parts = [...pick(exact, indexes), `''`].map((part) => `${part}, 'asc nulls last'`);
  return `md5_number(create_sort_key(${parts.join(', ')}))`;
}

export function insertInto(layout: Layout, extras: string[] = []): string {
  const names = [...layout.columns.map(({ name }) => name), ...extras];
  return `insert into ${quoteTable(layout)} (${names.map(quoteName).join(', ')})`;
}

/**
 * Deletes the rows for which `removes` holds, and inserts those of the query `rows`. A new row that has the identity of a
 * deleted one counts as the same row. It keeps that row's values in users' own columns,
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
  const isKeyed = key.join() === layout.identity.join();
  const updatable = isKeyed ? all.filter((index) => columns[index]?.isUpdatable && !key.includes(index)) : [];
  const fixed = all.filter((index) => !updatable.includes(index));
  const identity = (of: string[]): string => rowDigest(layout, of, layout.identity);
  const describe = (of: string[]): string =>
    `${identity(of)} as identity, row_number() over (partition by ${identity(of)}) as nth,
     count(*) over (partition by ${identity(of)}) as alike, ${isReferenced ? rowDigest(layout, of, fixed) : 'null'} as fixed`;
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

/** For a table that keeps deleted rows: adds to `rows` the live ones that they lack, marked, and says which rows they then replace. */
async function withMarkedRows(
  database: Database,
  layout: StoredLayout,
  { rows, condition }: Replacement,
): Promise<Replacement> {
  const { key, identity } = layout;
  const [ours, theirs] = [newValues(layout), storedValues(layout)];
  const live = `(${condition}) and ${isLive(layout)}`;
  const values = theirs.map((value, index) => `${index === theirs.length - 1 ? 'now()' : value} as c${index}`);
  await database.run(`create or replace temp table marked as
    select ${ours.join(', ')}
    from (select ${values.join(', ')}, ${rowDigest(layout, theirs, identity)} as identity from ${quoteTable(layout)} t where ${live})
    left join (select ${rowDigest(layout, ours, identity)} as identity, count(*) as wanted from ${rows} group by 1) using (identity)
    qualify row_number() over (partition by identity) > coalesce(wanted, 0)`);
  const comesBack =
    key.length > 0
      ? `(${pick(theirs, key).join(', ')}) in (select ${pick(ours, key).join(', ')} from ${rows})`
      : 'false';
  return { rows: `(from ${rows} union all from marked)`, condition: `${live} or ${comesBack}` };
}

/**
 * Makes the rows for which `within` holds equal to those of `wanted`, a table with the layout's names and types. Rows
 * that are right already are not touched. It counts alike rows, and so needs no key.
 */
export async function writeDifference(
  database: Database,
  layout: StoredLayout,
  wanted: string,
  within = 'true',
): Promise<void> {
  const values = layout.columns.map(
    (column, index) => `${storeValue(quoteName(column.name), column, index)} as c${index}`,
  );
  const given = { rows: `(select ${values.join(', ')} from ${wanted})`, condition: within };
  const { rows, condition } = layout.keeps === 'deleted' ? await withMarkedRows(database, layout, given) : given;
  const [ours, theirs] = [newValues(layout), storedValues(layout)];
  const describe = (of: string[]): string => `${rowDigest(layout, of)} as digest, hash(${of.join(', ')}) as quick`;
  const wrong = await database.count(`create or replace temp table wrong as
    select digest, quick from (select ${describe(ours)}, 1 as side from ${rows}
                               union all select ${describe(theirs)}, -1 from ${quoteTable(layout)} t where ${condition})
    group by digest, quick having sum(side) <> 0`);
  if (wrong === 0) return;
  // The quick hash spares the rows that are right a second digest.
  const isWrong = (of: string[]): string =>
    `if(hash(${of.join(', ')}) in (select quick from wrong), ${rowDigest(layout, of)}, null) in (select digest from wrong)`;
  await rewriteRows(database, layout, `(${condition}) and ${isWrong(theirs)}`, `from ${rows} where ${isWrong(ours)}`);
}
