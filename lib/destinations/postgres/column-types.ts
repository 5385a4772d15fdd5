import type pg from 'pg';
import type { TableName } from '@/lib/model/table-name';
import type { ColumnShape, PortableType } from '@/lib/model/table-shape';
import { quoteTable } from '@/lib/postgres/identifiers';

async function declare(client: pg.Client, type: PortableType): Promise<string> {
  if (type.kind === 'builtin') return type.sql;
  if (type.kind === 'other') return 'text';
  const { rows } = await client.query<{ sql: string }>(
    `select format_type(t.oid, null) as sql from pg_extension e
     join pg_depend d on d.refclassid = 'pg_extension'::regclass and d.refobjid = e.oid and d.classid = 'pg_type'::regclass
     join pg_type t on t.oid = d.objid
     where e.extname = $1 and t.typname = $2 and has_schema_privilege(t.typnamespace, 'usage')`,
    [type.extension, type.name],
  );
  return rows[0] ? rows[0].sql + type.suffix : 'text';
}

export interface DeclaredColumn extends ColumnShape {
  /** Its type as this database would declare it. */
  sql: string;
}

export async function declareColumns(client: pg.Client, columns: ColumnShape[]): Promise<DeclaredColumn[]> {
  const declared: DeclaredColumn[] = [];
  for (const column of columns) declared.push({ ...column, sql: await declare(client, column.type) });
  return declared;
}

export interface StoredColumn {
  name: string;
  /** With its modifier. */
  sql: string;
  /** Without: an explicit cast to `varchar(10)` would cut a longer value short in silence. */
  cast: string;
  /** Qualified, since an extension's operators are not on the search path. */
  equals: string;
  isArray: boolean;
}

export async function readStoredColumns(client: pg.Client, table: TableName): Promise<Map<string, StoredColumn>> {
  const { rows } = await client.query<StoredColumn>({
    name: 'read_stored_columns',
    text: `select attname as name, format_type(atttypid, atttypmod) as sql, format_type(atttypid, -1) as cast,
             coalesce((select format('operator(%s.=)', oprnamespace::regnamespace) from pg_operator
                       where oprname = '=' and oprleft = atttypid and oprright = atttypid limit 1), '=') as equals,
             (select typcategory = 'A' from pg_type where oid = atttypid) as "isArray"
           from pg_attribute where attrelid = $1::text::regclass and attnum > 0 and not attisdropped`,
    values: [quoteTable(table)],
  });
  return new Map(rows.map((column) => [column.name, column]));
}
