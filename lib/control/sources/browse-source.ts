import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import type { SourceColumn } from '@/lib/model/publications/api';
import type { SourceTable } from '@/lib/model/sources/api';
import { compareTables, tableKey, type TableName } from '@/lib/model/tables/table-name';
import { readAllTables } from '@/lib/postgres/catalog/all-tables';
import { readColumns } from '@/lib/postgres/catalog/table-columns';
import type { Store } from '@/lib/store/store';
import { found } from '../control-error';
import { withSource } from './with-source';

/** The tables to choose from for a publication. Partitions come with their root. */
export async function listSourceTables(store: Store, id: string): Promise<SourceTable[]> {
  const tables = await withSource(store, id, readAllTables);
  return tables
    .filter(({ isPartition, schema }) => !isPartition && schema !== BOOKKEEPING_SCHEMA)
    .map(({ oid, isPartition, ...table }) => table)
    .sort(compareTables);
}

export async function listSourceColumns(store: Store, sourceId: string, table: TableName): Promise<SourceColumn[]> {
  const columns = await withSource(store, sourceId, (client) => readColumns(client, [table]));
  return found(columns.get(tableKey(table)), 'table');
}
