import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { TableName } from '@/lib/model/tables/table-name';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { treeOf } from './stored-table';

/** Marks the constraints that Tailrace made. It gives a primary key only to a table that it made too. */
export const KEY_PREFIX = 'tailrace_key_';

/** A unique index that finds any row, and that ON CONFLICT can use. */
export interface StoredKey {
  /** Null for an index with no constraint. */
  constraint: string | null;
  columns: string[];
  isPrimary: boolean;
  isUsable: boolean;
}

export const isOwnKey = ({ constraint }: StoredKey): boolean => Boolean(constraint?.startsWith(KEY_PREFIX));

export const isKeyOn = ({ columns, isUsable }: StoredKey, names: (string | undefined)[]): boolean =>
  isUsable && columns.length === names.length && columns.every((name) => names.includes(name));

const IS_USABLE = 'indisvalid and indimmediate and indpred is null and indexprs is null';

export async function readKeys(client: pg.Client, oid: number): Promise<StoredKey[]> {
  const { rows } = await client.query<StoredKey>(
    `select (select conname from pg_constraint where conindid = indexrelid and conrelid = indrelid and contype in ('p', 'u')) as constraint,
            array(select attname::text from pg_attribute
                  where attrelid = indrelid and attnum = any ((indkey::int2[])[0:indnkeyatts - 1])) as columns,
            indisprimary as "isPrimary", ${IS_USABLE} as "isUsable"
     from pg_index where indrelid = $1 and indisunique`,
    [oid],
  );
  return rows;
}

/** Postgres's own name for it could collide with that of another table being loaded, once both are cut to length. */
export function addKeySql(table: TableName, shape: TableShape, kind: 'primary key' | 'unique'): string {
  const names = quoteNames(keyColumns(shape).map(({ name }) => name));
  return `alter table ${quoteTable(table)} add constraint ${KEY_PREFIX}${randomBytes(6).toString('hex')} ${kind} (${names})`;
}

export async function dropKey(client: pg.Client, table: TableName, key: StoredKey): Promise<void> {
  const nullable = key.isPrimary ? key.columns.map((name) => `alter column ${quoteName(name)} drop not null`) : [];
  const actions = [`drop constraint ${quoteName(key.constraint ?? '')}`, ...nullable];
  await client.query(actions.map((action) => `alter table ${quoteTable(table)} ${action}`).join('; '));
}

export function breaksOwnKey(error: unknown): boolean {
  const isDuplicate = error instanceof pg.DatabaseError && error.code === SQLSTATE.uniqueViolation;
  return isDuplicate && Boolean(error.constraint?.startsWith(KEY_PREFIX));
}

/** How a row is found: by a unique index on just the key, by some other index, or by reading the whole table. */
export type Lookup = 'key' | 'index' | 'scan';

/** By the OIDs of the tables, each of which comes with the names of its key's columns. */
export async function readLookups(
  client: pg.Client,
  tables: { oid: number; key: string[] }[],
): Promise<Map<number, Lookup>> {
  const { rows } = await client.query<{ oid: number; lookup: Lookup }>(
    `select t.oid, case
       when exists (
         select from pg_index, lateral (
           select array_agg(attname::text) from pg_attribute
           where attrelid = indrelid and attnum = any ((indkey::int2[])[0:indnkeyatts - 1])) indexed (names)
         where indrelid = t.oid and indisunique and ${IS_USABLE} and names @> t.key and names <@ t.key) then 'key'
       when not exists (
         select from pg_class c where c.oid = any (${treeOf('t.oid')}) and relkind <> 'p' and not exists (
           select from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
           where indrelid = c.oid and indisvalid and indpred is null and attname = any (t.key))) then 'index'
       else 'scan' end as lookup
     from json_to_recordset($1) t (oid oid, key text[])`,
    [JSON.stringify(tables)],
  );
  return new Map(rows.map(({ oid, lookup }) => [oid, lookup]));
}
