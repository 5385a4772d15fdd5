import pg from 'pg';
import type { TableName } from '@/lib/model/tables/table-name';

export const quoteName = pg.escapeIdentifier;
export const quoteLiteral = pg.escapeLiteral;

export function quoteTable({ schema, name }: TableName): string {
  return `${quoteName(schema)}.${quoteName(name)}`;
}

export function quoteNames(names: string[]): string {
  return names.map((name) => quoteName(name)).join(', ');
}
