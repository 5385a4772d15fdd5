import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import { quoteName } from '@/lib/postgres/identifiers';
import { keyOrderOf, rowText, type HashedTableSql } from '@/lib/postgres/replication/row-hashes';
import type { StoredColumns } from './column-types';
import { asOnSource, IS_LIVE } from './column-values';
import { rowsOf, type StoredTable } from './stored-table';

/** How to hash a table's rows and put them into ranges as the source does, whatever types users have given its columns. */
export function hashedTableSql(table: StoredTable, shape: TableShape, columns: StoredColumns): HashedTableSql {
  const storedSql = ({ name }: ColumnShape): string => columns.get(name)?.sql ?? '';
  const printed = (column: ColumnShape): string => asOnSource(column, storedSql(column));
  const valueOf = (column: ColumnShape): string => {
    const { name, type } = column;
    if (type.kind !== 'builtin' || keyOrderOf(column) === 'text') return printed(column);
    // A wider number or time has the same order, and a cast would keep its index from being used.
    const hasSameOrder = keyOrderOf({ ...column, type: { ...type, sql: storedSql(column) } }) === 'value';
    return hasSameOrder ? quoteName(name) : `${quoteName(name)}::${type.sql}`;
  };
  const textOf = (some: ColumnShape[]): string => rowText(some.map(printed));
  return {
    shape,
    from: rowsOf(table),
    filter: shape.keep === 'deleted' ? IS_LIVE : null,
    valueOf,
    textOf,
  };
}
