import type pg from 'pg';

export interface TableRights {
  mayUseSchema: boolean;
  /** Empty with SELECT on the whole table. */
  unreadableColumns: string[];
  /** Row-level security applies to this role. */
  hidesRows: boolean;
  generatedColumns: string[];
}

export async function readTableRights(client: pg.Client, oids: number[]): Promise<Map<number, TableRights>> {
  const { rows } = await client.query<TableRights & { oid: number }>(
    `select c.oid, has_schema_privilege(c.relnamespace, 'usage') as "mayUseSchema",
       array(select attname::text from pg_attribute
             where attrelid = c.oid and attnum > 0 and not attisdropped
               and not has_column_privilege(c.oid, attnum, 'select')) as "unreadableColumns",
       row_security_active(c.oid) as "hidesRows",
       array(select attname::text from pg_attribute
             where attrelid = c.oid and attgenerated <> '' and not attisdropped order by attnum) as "generatedColumns"
     from pg_class c where c.oid = any ($1::oid[])`,
    [oids],
  );
  return new Map(rows.map(({ oid, ...rights }) => [oid, rights]));
}
