import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { TableName } from '@/lib/model/tables/table-name';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import { quoteName, quoteNames, quoteTable } from '@/lib/postgres/identifiers';
import { SQLSTATE } from '@/lib/postgres/sqlstate';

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

export async function readKeys(client: pg.Client, oid: number): Promise<StoredKey[]> {
  const { rows } = await client.query<StoredKey>(
    `select (select conname from pg_constraint where conindid = indexrelid and conrelid = indrelid and contype in ('p', 'u')) as constraint,
            array(select attname::text from pg_attribute
                  where attrelid = indrelid and attnum = any ((indkey::int2[])[0:indnkeyatts - 1])) as columns,
            indisprimary as "isPrimary", indisvalid and indimmediate and indpred is null and indexprs is null as "isUsable"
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
