// Gives stored rows the columns, types and masks of another layout. It serves the rows that no copy could bring back.
import { strongerMask } from '@/lib/model/rules/history-shape';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { converterOf } from '@/lib/postgres/published-values';
import type { Context } from './context';
import { INSERT_BYTES, insertBatch } from './copy-in';
import { columnAt, dataFields, fieldsOf, ROW_NUMBER, type ColumnLayout, type Layout } from './layout';
import { RowBatch } from './row-batch';
import { RowEncoder, type Cell } from './row-encoder';
import type { Rows } from './row-sets';
import type { Scratch } from './scratch';
import { quoteName } from './sql';
import { storedText, type Selected } from './stored-text';
import { plainDefinition } from './table-sql';

/** Rows may be large, and ClickHouse holds a block of them in memory several times over. */
export const ROWS_PER_BLOCK = 256;

export const asBinary = (expressions: string): string => `hex(formatRow('RowBinary', ${expressions}))`;

export interface StoredRows extends Rows {
  /** What they were written as. Only this tells whether a timestamp had a time zone. */
  shape: TableShape | undefined;
}

interface Target {
  layout: Layout;
  /** A value that its column's new type cannot hold becomes NULL, and is no error. */
  emptiesUnfit?: boolean;
}

/** The column of `stored` that holds the values of one of `layout`. Attnums hold only within one table. */
export function counterpart(layout: Layout, column: ColumnLayout, stored: Layout): ColumnLayout | undefined {
  if (stored.oid === layout.oid) return columnAt(stored, column.attnum);
  return stored.columns.find(({ name }) => name === column.name);
}

/** An expression for each of a column's fields, as read from a table that has the layout `stored`. */
export function readFields(layout: Layout, column: ColumnLayout, stored: Layout): string[] {
  const old = counterpart(layout, column, stored);
  if (old) return fieldsOf(stored, old).map(({ name }) => quoteName(name));
  const defaults = column.defaults ?? (column.isList ? ['[]', 'true'] : []);
  return fieldsOf(layout, column).map(({ sql }, index) => `CAST(${defaults[index] ?? 'NULL'} AS ${sql})`);
}

export const gainsMask = (was: ColumnLayout, is: ColumnLayout): boolean =>
  strongerMask(was.masking?.mask, is.masking?.mask) !== was.masking?.mask;

/** The column that its values come from, if they have to be changed on the way. */
function convertedFrom(layout: Layout, column: ColumnLayout, stored: Layout): ColumnLayout | undefined {
  const old = counterpart(layout, column, stored);
  return old && (old.type !== column.type || old.isList !== column.isList || gainsMask(old, column)) ? old : undefined;
}

function castFields(layout: Layout, column: ColumnLayout, stored: Layout): string[] {
  const values = readFields(layout, column, stored);
  return fieldsOf(layout, column).map(({ sql }, index) => `CAST(${values[index] ?? 'NULL'} AS ${sql})`);
}

/** The values pass through this process, since whoever had the key of a hash could tell what each stands for. */
async function convertRows(
  context: Context,
  scratch: Scratch,
  from: StoredRows,
  { layout, emptiesUnfit }: Target,
): Promise<string> {
  const { connection } = scratch;
  const batch = new RowBatch(new RowEncoder(layout, context.years), context.numbers);
  const cells = layout.columns.map((column, index): { sql: string; read: (selected: Selected) => Cell } => {
    const old = convertedFrom(layout, column, from.layout);
    if (!old) {
      const sql = asBinary(castFields(layout, column, from.layout).join(', '));
      return { sql, read: (hex) => Buffer.from(hex as string, 'hex') };
    }
    const source = from.shape?.columns.find(({ attnum }) => attnum === old.attnum);
    const type = (source?.onSource ?? source)?.type;
    const { sql, read } = storedText(from.layout, old, type?.kind === 'builtin' && type.sql.includes('with time zone'));
    const convert = converterOf(gainsMask(old, column) ? { ...column.masking } : {}, context.maskKey);
    return {
      sql,
      read(selected) {
        const text = read(selected);
        const converted = text === null ? null : convert(text);
        return emptiesUnfit && converted !== null && !batch.encoder.holds(index, converted) ? null : converted;
      },
    };
  });
  const table = await scratch.create(plainDefinition(layout));
  const list = cells.map(({ sql }, index) => `${sql} as _tailrace_${index}`).join(', ');
  for await (const row of connection.stream<Selected[]>(
    `select ${list} from ${from.sql} settings max_block_size = ${ROWS_PER_BLOCK}`,
  )) {
    batch.add(cells.map(({ read }, index) => read(row[index] ?? null)));
    if (batch.bytes >= INSERT_BYTES) await insertBatch(connection, table, batch);
  }
  await insertBatch(connection, table, batch);
  return table;
}

/** Hands the restated rows to `use`. Each has a number, and any of their columns can be NULL, also one of the key. */
export async function restate<Result>(
  context: Context,
  scratch: Scratch,
  from: StoredRows,
  to: Target,
  use: (rows: Rows) => Promise<Result>,
): Promise<Result> {
  const layout = { ...to.layout, key: [] };
  if (layout.columns.some((column) => convertedFrom(layout, column, from.layout))) {
    const table = await convertRows(context, scratch, from, { ...to, layout });
    const result = await use({ sql: `(select * from ${scratch.connection.table(table)})`, layout: to.layout });
    await scratch.drop(table);
    return result;
  }
  const values = [
    ...layout.columns.flatMap((column) => castFields(layout, column, from.layout)),
    from.layout.key.length === 0 ? ROW_NUMBER.name : 'row_number() over ()',
  ];
  // By way of other names, as an alias would hide a column that has given its name to another.
  const inner = values.map((value, index) => `${value} as _tailrace_${index}`);
  const outer = [...dataFields(layout), ROW_NUMBER].map(
    ({ name }, index) => `_tailrace_${index} as ${quoteName(name)}`,
  );
  return use({
    sql: `(select ${outer.join(', ')} from (select ${inner.join(', ')} from ${from.sql}))`,
    layout: to.layout,
  });
}
