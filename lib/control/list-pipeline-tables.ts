import type { TablePage } from '@/lib/model/api/pipeline';
import type { TableQuery } from '@/lib/model/api/queries';
import { tableLabel } from '@/lib/model/table-name';
import { selectTables } from '@/lib/store/pipeline-tables';
import type { Store } from '@/lib/store/store';
import { describeTables } from './describe-tables';
import { observePipeline } from './observe-pipeline';

const DEFAULT_LIMIT = 100;

export async function listPipelineTables(store: Store, id: string, query: TableQuery = {}): Promise<TablePage> {
  const { state, offset = 0, limit = DEFAULT_LIMIT } = query;
  const search = query.search?.trim().toLowerCase() ?? '';
  const observed = await observePipeline(store, id);
  const matching = describeTables(observed, await selectTables(store.db, id)).filter(
    (table) => (!state || table.state === state) && tableLabel(table).toLowerCase().includes(search),
  );
  return { tables: matching.slice(offset, offset + limit), total: matching.length };
}
