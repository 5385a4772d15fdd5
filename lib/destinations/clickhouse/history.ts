// The two steps that fill a history from its table. `contract/keeping.ts` says what each has to do. A history's key is
// each row's place in it, so a plan that is carried out twice still leaves each change there once.
import { CopyNeeded } from '@/lib/engine/contract/errors';
import type { HistoryOperation, HistoryRows, HistoryStamp } from '@/lib/engine/contract/keeping';
import { readValues, type Tuple } from '@/lib/postgres/protocol/tuple';
import { MOST_BYTES_IN_MEMORY, wholeRow } from './apply-changes';
import type { Context } from './context';
import type { Draft } from './draft';
import { dataFields, fieldsOf, keyLayouts, VERSION, type Layout } from './layout';
import type { LookUp } from './look-up';
import { readFields, restate, type StoredRows } from './restate';
import type { Cell } from './row-encoder';
import { rowsNotIn } from './row-sets';
import { textInClickhouse } from './row-text';
import type { Scratch } from './scratch';
import { quoteName } from './sql';
import { fieldNames } from './table-sql';
import { valueTypeNamed } from './value-types';

const PLACE = '(_tailrace_lsn, _tailrace_ordinal)';

/** A history's first columns are its table's. */
export async function appendHistory(
  history: Draft,
  { whole, partial }: HistoryRows,
  lookUpInTable: () => Promise<LookUp>,
): Promise<void> {
  for (const row of whole) history.batch.add(wholeRow(row));
  if (partial.length === 0) return;
  const lookUp = await lookUpInTable();
  const { layout, batch } = lookUp.draft;
  const byKey = new Map<string, HistoryRows['partial']>();
  for (const entry of partial) {
    const key = batch.encoder.searchKey(readValues(entry.stored));
    if (!byKey.get(key)?.push(entry)) byKey.set(key, [entry]);
  }
  const unchanged = (index: number, stored: Tuple, cells: Buffer[]): Cell => {
    const [was, is] = [layout.columns[index], history.layout.columns[index]];
    // A key's columns are stored in another form than the history's.
    if (was && layout.key.includes(was.attnum)) return readValues(stored)[index] ?? null;
    if (was?.type !== is?.type || was?.isList !== is?.isList)
      throw new CopyNeeded('A column has another type in its history at the destination.');
    return cells[index] ?? null;
  };
  for await (const { searchKey, cells } of lookUp.find([...byKey.keys()])) {
    for (const { row, stored } of byKey.get(searchKey) ?? []) {
      history.batch.add(
        readValues(row).map((value, index) => (value === undefined ? unchanged(index, stored, cells) : value)),
      );
      if (history.batch.bytes >= MOST_BYTES_IN_MEMORY) await history.flush();
    }
    byKey.delete(searchKey);
  }
  for (const { row } of [...byKey.values()].flat()) history.batch.add(wholeRow(row));
}

/** The rows that a history ends with. `layout` has the table's columns and key. */
function replay(history: string, layout: Layout): string {
  const fields = fieldNames(dataFields(layout));
  const lastTruncate = `select max(${PLACE}) from ${history} where _tailrace_operation = 'truncate'`;
  const told = `select * from ${history} where _tailrace_operation != 'gap' and ${PLACE} > (${lastTruncate})`;
  const where = (operator: string, rows: string): string =>
    `(select ${fields} from (${rows}) where _tailrace_operation ${operator} 'delete')`;
  if (layout.key.length === 0) return rowsNotIn({ sql: where('!=', told), layout }, where('=', told), layout.columns);
  const key = textInClickhouse(layout, keyLayouts(layout));
  return where('!=', `${told} order by ${PLACE} desc limit 1 by ${key}`);
}

export async function settleHistory(
  context: Context,
  scratch: Scratch,
  table: StoredRows,
  history: Draft,
  { committedAt, lsn, firstOrdinal }: HistoryStamp,
): Promise<void> {
  // The table's values have their masks already.
  const columns = history.layout.columns
    .slice(0, table.layout.columns.length)
    .map((one) => ({ ...one, masking: undefined }));
  const key = keyLayouts(table.layout).flatMap(({ name }) => columns.find((one) => one.name === name)?.attnum ?? []);
  const layout = { ...history.layout, columns, key };

  const add = (operation: HistoryOperation, rows: string, ordinal: number): Promise<bigint> => {
    const stamp: Record<string, string> = {
      _tailrace_operation: `'${operation}'`,
      _tailrace_committed_at: valueTypeNamed('timestamp').literal(committedAt),
      _tailrace_lsn: `toInt64(${lsn})`,
      _tailrace_ordinal: `toInt64(${ordinal - 1} + row_number() over ())`,
    };
    const more = history.layout.columns.slice(columns.length).flatMap((column) => {
      const values = readFields(history.layout, { ...column, defaults: undefined }, layout);
      return fieldsOf(history.layout, column).map(
        ({ name }, index) => `${stamp[name] ?? values[index] ?? 'NULL'} as ${quoteName(name)}`,
      );
    });
    return history.insert(`(select ${fieldNames(dataFields(layout))}, ${more.join(', ')} from ${rows})`);
  };

  const { connection } = scratch;
  const replayed = replay((await history.rows()).sql, layout);
  await restate(context, scratch, table, { layout }, async (rows) => {
    const identity = key.length > 0 ? keyLayouts(layout) : columns;
    const number = await add('delete', rowsNotIn({ sql: replayed, layout }, rows.sql, identity), firstOrdinal);
    const [deletes] = await connection.rows<{ _tailrace_rows: string }>(
      `select count() as _tailrace_rows from ${connection.table(await history.flush())} where ${VERSION.name} = ${number}`,
    );
    await add('copy', rowsNotIn(rows, replayed, columns), firstOrdinal + Number(deletes?._tailrace_rows));
  });
}
