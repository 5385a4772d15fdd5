import { formatCount } from '../format';
import { tableLabel, type TableName } from './table-name';

export const MOST_NAMED = 3;

/** "a", "a and b", "a, b, c and 4,997 more". `total` is for when only the first few are at hand. */
export function listNames(names: string[], total = names.length): string {
  const named = names.slice(0, MOST_NAMED);
  const last = total > named.length ? `${formatCount(total - named.length)} more` : named.pop();
  return [named.join(', '), last].filter(Boolean).join(' and ');
}

/** Those of `tables` that `listNames` names, given these labels. */
export function namedAmong(tables: TableName[], labels: string[]): TableName[] {
  const named = labels.slice(0, MOST_NAMED);
  return tables.filter((table) => named.includes(tableLabel(table)));
}

export function listTables(tables: TableName[]): string {
  return listNames(tables.slice(0, MOST_NAMED).map(tableLabel), tables.length);
}

/** Text and tables in turn, text first. Only the given tables are looked for, since no pattern could tell every name. */
export function splitAtTables(text: string, tables: TableName[]): (string | TableName)[] {
  if (tables.length === 0) return [text];
  const byLabel = new Map(tables.map((table) => [tableLabel(table), table]));
  const labels = [...byLabel.keys()]
    .sort((a, b) => b.length - a.length)
    .map((label) => label.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return text
    .split(new RegExp(`(?<!\\w)(${labels.join('|')})(?!\\w)`))
    .map((part, index) => (index % 2 === 0 ? part : (byLabel.get(part) ?? part)));
}
