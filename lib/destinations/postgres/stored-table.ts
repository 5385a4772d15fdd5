// A user's table may be partitioned. Its rows, their addresses, its triggers and its statistics are then its partitions'.
import type { TableName } from '@/lib/model/tables/table-name';
import { quoteTable } from '@/lib/postgres/identifiers';

export interface StoredTable extends TableName {
  oid: number;
  isPartitioned: boolean;
}

/** ONLY for a plain table, since one that inherits from it holds other rows: a user's, or another source table's. */
export const rowsOf = (table: TableName & { isPartitioned?: boolean }): string =>
  `${table.isPartitioned ? '' : 'only '}${quoteTable(table)}`;

/** SQL for the columns that say where a row is. A `ctid` alone names one row in each partition. */
export const ADDRESS = 'tableoid as part, ctid as address';

/** A condition for the rows whose `ADDRESS` is in `found`, which is what follows FROM in a query. */
export const isAmong = ({ isPartitioned }: StoredTable, found: string): string =>
  isPartitioned
    ? `(tableoid, ctid) in (select part, address from ${found})`
    : `ctid = any (array(select address from ${found}))`;

/** SQL for an array with the table's OID and those of its partitions at every level. */
export const treeOf = (oid: string): string =>
  `(${oid}::oid || array(select relid::oid from pg_partition_tree(${oid}::oid) where level > 0))`;

/** SQL for an array with the table's OID and those of the tables that it is a partition of. */
export const lineageOf = (oid: string): string =>
  `(${oid}::oid || array(select relid::oid from pg_partition_ancestors(${oid}::oid) where relid <> ${oid}::oid))`;
