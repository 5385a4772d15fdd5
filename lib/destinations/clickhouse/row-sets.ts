// Queries that stand for sets of a table's rows, so that ClickHouse can compare and move them without their leaving it.
import type { Connection } from './connection';
import { dataFields, ROW_NUMBER, storedFields, type ColumnLayout, type Layout } from './layout';
import { JOIN_SETTINGS, MATCH } from './move-rows';
import { textInClickhouse } from './row-text';
import { digestSql, fieldNames } from './table-sql';

export interface Rows {
  /** A query in parentheses. It gives the layout's fields by name, and where there is no key, each row's number. */
  sql: string;
  layout: Layout;
}

/**
 * The rows that have no equal in `columns` among the `others`, which have the same fields. Where the layout has no key,
 * alike rows are paired off one by one.
 */
export function rowsNotIn({ sql, layout }: Rows, others: string, columns: ColumnLayout[]): string {
  const hash = columns.length > 0 ? `sipHash128(${textInClickhouse(layout, columns)})` : `materialize('')`;
  const match = layout.key.length > 0 ? hash : `concat(${hash}, toString(row_number() over (partition by ${hash})))`;
  return `(select * except (${MATCH}) from (select *, ${match} as ${MATCH} from ${sql}) as _tailrace_left
           left anti join (select ${match} as ${MATCH} from ${others}) as _tailrace_right using ${MATCH})`;
}

/** Adds the rows to a table of their layout, as versions with this number and no position. */
export async function insertRows(
  connection: Connection,
  table: string,
  { sql, layout }: Rows,
  number: bigint,
): Promise<void> {
  const identity = layout.key.length > 0 ? '' : `${digestSql(layout)}, ${ROW_NUMBER.name},`;
  await connection.run(
    `insert into ${connection.table(table)} (${fieldNames(storedFields(layout))})
     select ${fieldNames(dataFields(layout))}, ${identity} 0, ${number} from ${sql} ${JOIN_SETTINGS}`,
    'long',
  );
}
