import { unquote } from '@/lib/model/pasted-text';
import type { InitialSync } from '@/lib/model/pipelines/settings';
import type { Check } from '@/lib/model/sources/api';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';

const listedIn = (selection?: InitialSync): TableName[] => (selection && 'tables' in selection ? selection.tables : []);

const looseKey = ({ schema, name }: TableName): string =>
  tableKey({ schema: unquote(schema), name: unquote(name) }).toLowerCase();

function without(tables: TableName[], others: TableName[]): TableName[] {
  const keys = new Set(others.map(tableKey));
  return tables.filter((table) => !keys.has(tableKey(table)));
}

/**
 * A misspelt name would leave a table empty, or have it copied, against the operator's wish. Names that were listed
 * before may have left the publication since, and a table may be excluded before it joins.
 */
export function checkInitialSync(selection: InitialSync, published: TableName[], before?: InitialSync): Check[] {
  const strangers = without(listedIn(selection), published);
  if (published.length === 0 || strangers.length === 0) return [];
  const lookalikes = new Set(published.map(looseKey));
  const misspelt = without(strangers, listedIn(before)).filter(
    (table) => selection.mode === 'only' || lookalikes.has(looseKey(table)),
  );
  return [
    {
      code: 'initial_sync_unknown_tables',
      severity: misspelt.length > 0 ? 'blocking' : 'warning',
      message: `The Initial sync selection names ${listTables(misspelt.length > 0 ? misspelt : strangers)}, which the publication does not have.`,
      fix: 'Check the spelling and the letter case, and that no spaces or quotes surround a name.',
    },
  ];
}
