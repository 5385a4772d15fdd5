import type { SourceTable } from '@/lib/model/api/source';
import { BOOKKEEPING_SCHEMA } from '@/lib/model/destination';
import { compareTables } from '@/lib/model/table-name';
import { readAllTables } from '@/lib/postgres/all-tables';
import type { Store } from '@/lib/store/store';
import { withSource } from './with-source';

/** The tables to choose from for a publication. Partitions come with their root. */
export async function listSourceTables(store: Store, id: string): Promise<SourceTable[]> {
  const tables = await withSource(store, id, readAllTables);
  return tables
    .filter(({ isPartition, schema }) => !isPartition && schema !== BOOKKEEPING_SCHEMA)
    .map(({ oid, isPartition, ...table }) => table)
    .sort(compareTables);
}
