import type pg from 'pg';
import type { Definition, TableRule } from '@/lib/model/publications/write-hazards';
import { readPublicationRules } from '../catalog/publications';

export const HAS_TABLE_RULES = 150_000;

export interface StoredDefinition extends Definition {
  publishesGenerated: boolean;
}

// A filter's stored tree numbers the columns that it reads, and the whole row as 0.
const RULES_SQL = `
  case when r.prattrs is not null then array(
    select attname from pg_attribute where attrelid = c.oid and attnum = any (r.prattrs::int2[]) order by attnum) end as columns,
  pg_get_expr(r.prqual, c.oid) as "rowFilter",
  array(select distinct coalesce(attname, '*') from regexp_matches(r.prqual::text, ':varattno (\\d+)', 'g') found
        left join pg_attribute on attrelid = c.oid and attnum = found[1]::int) as "filterColumns"`;

const tablesSql = (hasRules: boolean): string => `
  select json_strip_nulls(to_json(rule)) as rule from (
    select n.nspname as schema, c.relname as name, ${hasRules ? RULES_SQL : `'{}'::text[] as "filterColumns"`}
    from pg_publication_rel r join pg_class c on c.oid = r.prrelid join pg_namespace n on n.oid = c.relnamespace
    where r.prpubid = $1 and ($2::oid is null or c.oid = $2) order by 1, 2) rule`;

const SCHEMAS_SQL = `
  select nspname as name from pg_publication_namespace join pg_namespace n on n.oid = pnnspid where pnpubid = $1 order by 1`;

/** Null if there is no such publication. Printing a filter waits for a lock on its table, so one table may be asked for. */
export async function readDefinition(
  client: pg.Client,
  name: string,
  tableOid?: number,
): Promise<StoredDefinition | null> {
  const rules = (await readPublicationRules(client)).find((one) => one.name === name);
  const found = await client.query<{ oid: number; hasRules: boolean; viaRoot: boolean; generated: boolean | null }>(
    `select oid, current_setting('server_version_num')::int >= ${HAS_TABLE_RULES} as "hasRules",
       pubviaroot as "viaRoot", to_jsonb(p) ->> 'pubgencols' = 's' as generated
     from pg_publication p where pubname = $1`,
    [name],
  );
  const [row] = found.rows;
  if (!rules || !row) return null;
  const tables = await client.query<{ rule: TableRule }>(tablesSql(row.hasRules), [row.oid, tableOid]);
  const schemas = row.hasRules ? (await client.query<{ name: string }>(SCHEMAS_SQL, [row.oid])).rows : [];
  return {
    ...rules,
    viaPartitionRoot: row.viaRoot,
    publishesGenerated: row.generated ?? false,
    schemas: schemas.map((schema) => schema.name),
    tables: tables.rows.map(({ rule }) => rule),
  };
}
