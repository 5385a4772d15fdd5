import { formatCount } from '../format';
import { tableLabel, type TableName } from './table-name';

const MOST_NAMED = 3;

/** "a", "a and b", "a, b, c and 4,997 more". `total` is for when only the first few are at hand. */
export function listNames(names: string[], total = names.length): string {
  const named = names.slice(0, MOST_NAMED);
  const last = total > named.length ? `${formatCount(total - named.length)} more` : named.pop();
  return [named.join(', '), last].filter(Boolean).join(' and ');
}

export function listTables(tables: TableName[]): string {
  return listNames(tables.slice(0, MOST_NAMED).map(tableLabel), tables.length);
}
