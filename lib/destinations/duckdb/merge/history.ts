// The two steps that fill a history from its table. `contract/keeping.ts` says what each has to do.
import { HISTORY_COLUMNS } from '@/lib/model/rules/delivered-shape';
import { storeValue } from '../column-types';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { ownValue, textInDuckdb } from '../row-text';
import { quoteName, quoteTable, quoteText } from '../sql';
import type { StagedStamp } from '../staging/state';
import { valuesOf } from './hash-rows';
import { isUnchanged, stage } from './merge-rows';
import type { LinesFile } from './read-lines';
import { insertInto } from './rewrite-rows';
import type { StoredLayout } from './stored-layout';

/** The table's rows, in the types that Tailrace gives its columns. A history's first columns are its table's. */
function selectOwn(layout: StoredLayout, { columns, key }: Layout, more = ''): string {
  const values = valuesOf(layout).slice(0, columns.length);
  const digest = (indexes: number[]): string =>
    `md5_number(${textInDuckdb(indexes.flatMap((index) => values[index] ?? []))})`;
  const all = [...columns.keys()];
  return `(select ${values.map((value, index) => `${ownValue(value)} as c${index}`).join(', ')},
             ${digest(key.length > 0 ? key : all)} as identity, ${digest(all)} as line ${more} from ${quoteTable(layout)} t)`;
}

/** Each line has a row of the history, and then one of the table that holds a key. With no `stored`, no row is found. */
export async function appendPartialRows(
  database: Database,
  history: StoredLayout,
  { table, stored }: { table: Layout; stored: StoredLayout | undefined },
  file: LinesFile,
): Promise<void> {
  await stage(database, file, { columns: [...history.columns, ...table.columns] });
  const values = history.columns.map((column, index) =>
    stored && index < table.columns.length
      ? `if(${isUnchanged(index)}, ${storeValue(`t.c${index}`, column, index)}, s.c${index})`
      : `s.c${index}`,
  );
  const matches = table.key.map((index) => `t.c${index} = s.c${history.columns.length + index}`).join(' and ');
  const found = stored
    ? `left join (from ${selectOwn(stored, table)} t semi join staged s on ${matches}) t on ${matches}`
    : '';
  await database.run(
    `${insertInto(history)} select ${values.join(', ')} from staged s ${found} qualify row_number() over (partition by s.n) = 1`,
  );
}

export async function settleHistory(
  database: Database,
  history: StoredLayout,
  table: StoredLayout,
  { committedAt, lsn, firstOrdinal }: StagedStamp,
): Promise<void> {
  const place = '(_tailrace_lsn::hugeint << 63) + _tailrace_ordinal';
  const told = `(from ${selectOwn(history, table, `, _tailrace_operation as operation, ${place} as place`)}
    where operation <> 'gap'
      and place > (select coalesce(max(${place}), -1) from ${quoteTable(history)} where _tailrace_operation = 'truncate'))`;
  const copies =
    table.key.length > 0
      ? `arg_max(operation <> 'delete', place)::int`
      : `greatest(sum(if(operation = 'delete', -1, 1)), 0)`;
  const stored = selectOwn(table, table);
  await database.run(`create or replace temp table wrong as
    select identity, place, (coalesce(old.copies, 0) - coalesce(new.copies, 0))::bigint as deletes,
      new.copies - if(old.line = new.line, old.copies, 0) as copies
    from (select identity, arg_max(line, place) as line, max(place) as place, ${copies} as copies from ${told} group by identity) old
    full join (select identity, any_value(line) as line, count(*) as copies from ${stored} group by identity) new using (identity)
    where old.line is distinct from new.line or old.copies is distinct from new.copies`);
  const columns = history.columns.slice(0, table.columns.length);
  const own = columns.map((_, index) => `r.c${index}`).join(', ');
  const names = [...columns, ...HISTORY_COLUMNS].map(({ name }) => quoteName(name));
  await database.run(`insert into ${quoteTable(history)} (${names.join(', ')})
    select ${columns.map((column, index) => storeValue(`c${index}`, column, index)).join(', ')},
      operation, ${quoteText(committedAt)}, ${lsn}, ${firstOrdinal} + row_number() over () - 1
    from (select ${own}, 'delete' as operation, unnest(range(deletes)) from ${told} r join wrong using (place) where deletes > 0
          union all (select ${own}, 'copy', 0 from ${stored} r join wrong using (identity) where copies > 0
                     ${table.key.length > 0 ? '' : 'qualify row_number() over (partition by identity) <= copies'}))`);
}
