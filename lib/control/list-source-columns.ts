import type { SourceColumn } from '@/lib/model/api/publications';
import { tableKey, type TableName } from '@/lib/model/table-name';
import { readColumns } from '@/lib/postgres/table-columns';
import type { Store } from '@/lib/store/store';
import { found } from './control-error';
import { withSource } from './with-source';

export async function listSourceColumns(store: Store, sourceId: string, table: TableName): Promise<SourceColumn[]> {
  const columns = await withSource(store, sourceId, (client) => readColumns(client, [table]));
  return found(columns.get(tableKey(table)), 'table');
}
