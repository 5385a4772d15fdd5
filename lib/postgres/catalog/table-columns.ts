import type pg from 'pg';
import type { SourceColumn } from '@/lib/model/publications/api';
import { tableKey, type TableName } from '@/lib/model/tables/table-name';

const COLUMNS_SQL = `
  select wanted.schema, wanted.name, to_json(array(
    select json_build_object('name', attname, 'type', format_type(atttypid, atttypmod), 'isGenerated', attgenerated <> '',
      'isIdentity', exists (
        select from pg_index i where i.indrelid = c.oid and attnum = any ((i.indkey::int2[])[0:i.indnkeyatts - 1])
          and (c.relreplident = 'd' and i.indisprimary or c.relreplident = 'i' and i.indisreplident)))
    from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped order by attnum)) as columns
  from unnest($1::text[], $2::text[]) wanted (schema, name)
  join pg_namespace n on n.nspname = wanted.schema
  join pg_class c on c.relnamespace = n.oid and c.relname = wanted.name and c.relkind in ('r', 'p')`;

/** By `tableKey`. */
export async function readColumns(client: pg.Client, tables: TableName[]): Promise<Map<string, SourceColumn[]>> {
  const { rows } = await client.query<TableName & { columns: SourceColumn[] }>(COLUMNS_SQL, [
    tables.map(({ schema }) => schema),
    tables.map(({ name }) => name),
  ]);
  return new Map(rows.map((row) => [tableKey(row), row.columns]));
}
