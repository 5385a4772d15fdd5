// A row that is kept as deleted is an ordinary version, with a time in `_tailrace_deleted_at`. With no key, that time is
// part of its digest, so no later delete finds it.
import { DiagnosedError } from '@/lib/model/failure';
import { DELETED_AT } from '@/lib/model/rules/delivered-shape';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { Context } from './context';
import type { Draft } from './draft';
import { dataFields, identityFields, isLive, keyLayouts, ROW_NUMBER, type ColumnLayout, type Layout } from './layout';
import { counterpart, gainsMask, restate, type StoredRows } from './restate';
import { insertRows, rowsNotIn, type Rows } from './row-sets';
import type { Scratch } from './scratch';
import { quoteName } from './sql';
import { fieldNames, plainDefinition } from './table-sql';
import { valueTypeNamed } from './value-types';

/** A row that has a mark keeps it. With no time given, they get the present one. */
function withMarks(rows: string, at = new Date().toISOString().replace('T', ' ').replace('Z', '')): string {
  const time = valueTypeNamed('timestamp').literal(at);
  return `(select * replace (toNullable(ifNull(${DELETED_AT.name}, ${time})) as ${DELETED_AT.name}) from ${rows})`;
}

/** Keeps the live rows that a query gives. With no key, their live versions have to be deleted besides. */
export async function markRows(draft: Draft, rows: string, at?: string): Promise<void> {
  await draft.insert(withMarks(rows, at));
}

export async function markAll(draft: Draft, at: string | undefined): Promise<void> {
  const { sql, layout } = await draft.rows();
  const live = `(select * from ${sql} where ${isLive(layout)})`;
  if (layout.key.length === 0) await draft.delete(live);
  await markRows(draft, live, at);
}

/** The `old` rows, which have been restated from the layout `stored`, that no row of the copy takes the place of. */
function rowsLeftOver(old: Rows, stored: Layout, copied: string): string {
  const { layout } = old;
  // A value that had a stronger mask is no longer equal to the source's.
  const shared = layout.columns.filter((column) => {
    const was = counterpart(layout, column, stored);
    return was && column.attnum !== DELETED_AT.attnum && !gainsMask(column, was);
  });
  const sharedOf = (
    key: number[],
    attnumOf: (column: ColumnLayout) => number | undefined,
  ): ColumnLayout[] | undefined => {
    const columns = shared.filter((column) => key.includes(attnumOf(column) ?? 0));
    return key.length > 0 && columns.length === key.length ? columns : undefined;
  };
  const key = sharedOf(layout.key, ({ attnum }) => attnum);
  if (key) return rowsNotIn(old, copied, key);

  const identity = sharedOf(stored.key, (column) => counterpart(layout, column, stored)?.attnum) ?? shared;
  const live = { sql: `(select * from ${old.sql} where ${isLive(layout)})`, layout: { ...layout, key: [] } };
  const fields = fieldNames([...dataFields(layout), ROW_NUMBER]);
  return `(select ${fields} from ${old.sql} where not (${isLive(layout)})
           union all select ${fields} from ${rowsNotIn(live, copied, identity)})`;
}

/** Returns a scratch table with the marked rows that have to join those of a copy, unless there are none. */
export async function collectKeptRows(
  context: Context,
  scratch: Scratch,
  stored: StoredRows,
  copied: Rows,
): Promise<string | undefined> {
  const { connection } = scratch;
  const { layout } = copied;
  const keyless = { ...layout, key: [] };
  const table = await scratch.create(plainDefinition(keyless));
  await restate(context, scratch, stored, { layout, emptiesUnfit: true }, (old) => {
    const sql = withMarks(rowsLeftOver(old, stored.layout, copied.sql));
    return insertRows(connection, table, { sql, layout: keyless }, context.numbers.next());
  });
  // It skips a row with a NULL in its key. Such a row, or the second of one key, would be lost without a word.
  const keys = `uniqExact(${fieldNames(identityFields(layout))})`;
  const [counts] = await connection.rows<Record<'_tailrace_rows' | '_tailrace_keys', string | null>>(
    `select count() as _tailrace_rows, ${keys} as _tailrace_keys from ${connection.table(table)}`,
    'long',
  );
  if (Number(counts?._tailrace_rows) !== Number(counts?._tailrace_keys)) {
    const names = keyLayouts(layout).map(({ name }) => quoteName(name));
    throw new DiagnosedError({
      code: 'destination_table_unfit',
      summary: `The deleted rows that ${tableLabel(layout.table)} keeps cannot be told apart by its key ${names.join(', ')}, as ClickHouse needs.`,
      hint: 'Save them to a table of your own. Then have the table keep only its current rows until it is Live again.',
    });
  }
  if (Number(counts?._tailrace_rows) > 0) return table;
  await scratch.drop(table);
  return undefined;
}
