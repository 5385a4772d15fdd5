import type pg from 'pg';
import type { Definition } from '@/lib/model/publications/write-hazards';
import type { TableShape } from '@/lib/model/tables/table-shape';
import { publishedTablesSql } from '../catalog/published-tables-sql';
import { toShapes, type TableRow } from '../catalog/read-publication';
import { onlyRow } from '../only-row';

// Inside a statement, a WITH query hides the catalog of the same name. So the query that reads a publication's tables
// can be run over one that is only planned, which takes no right. $1 and $2 are that query's own.
const PLANNED_CATALOGS = `
  with pg_publication as (
    select $1::oid as oid, $3::bool as puballtables, $4::bool as pubviaroot,
      (select to_jsonb(p) ->> 'pubgencols' from pg_catalog.pg_publication p where oid = $1) as pubgencols),
  pg_publication_rel as materialized (
    select c.oid, $1::oid as prpubid, c.oid as prrelid, null::pg_node_tree as prqual,
      case when rule.columns is not null then array(
        select attnum from pg_attribute where attrelid = c.oid and attname = any (rule.columns)) end as prattrs
    from jsonb_to_recordset($5) rule (schema name, name name, columns name[])
    join pg_namespace n on n.nspname = rule.schema join pg_class c on c.relnamespace = n.oid and c.relname = rule.name)`;

/** The shapes that a publication's tables would have under a definition, but for their row filters. */
export async function readPlannedTables(client: pg.Client, definition: Definition): Promise<TableShape[]> {
  const { name, allTables, viaPartitionRoot, tables, operations } = definition;
  const { oid, version } = onlyRow(
    await client.query<{ oid: number; version: number }>(
      `select coalesce((select oid from pg_publication where pubname = $1), 0::oid) as oid,
         current_setting('server_version_num')::int as version`,
      [name],
    ),
  );
  const { rows } = await client.query<TableRow>(
    `${PLANNED_CATALOGS} select * from (${publishedTablesSql(version)}) planned`,
    [oid, null, allTables, viaPartitionRoot, JSON.stringify(tables)],
  );
  return toShapes(client, rows, {
    oid,
    version,
    insert: operations.includes('insert'),
    update: operations.includes('update'),
    delete: operations.includes('delete'),
    truncate: operations.includes('truncate'),
  });
}
