import type { TableName } from '@/lib/model/tables/table-name';

/** The name under which the file is attached. Every table is qualified with it, so no schema is taken for a catalog. */
export const CATALOG = 'tailrace_destination';

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function quoteTable({ schema, name }: TableName): string {
  return `${CATALOG}.${quoteName(schema)}.${quoteName(name)}`;
}

/** DuckDB ignores the case of ASCII letters in names, quoted or not. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
}

export function foldedKey({ schema, name }: TableName): string {
  return foldName(`${schema}\0${name}`);
}
