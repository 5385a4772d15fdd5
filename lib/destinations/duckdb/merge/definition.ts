import type { TableName } from '@/lib/model/tables/table-name';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { CATALOG, foldedKey, foldName, quoteName, quoteTable, quoteText } from '../sql';

export interface DefinedColumn {
  name: string;
  type: string;
  comment: string | null;
  isGenerated: boolean;
  hasDefault: boolean;
  isNullable: boolean;
}

export interface Index {
  name: string;
  sql: string;
  comment: string | null;
}

/** A table as DuckDB's catalog has it, with all that users have added. */
export interface Definition extends TableName {
  /** Its CREATE TABLE, with constraints, defaults and generated columns, but without comments and indexes. */
  sql: string;
  comment: string | null;
  columns: DefinedColumn[];
  constraints: { type: string; columns: string[] }[];
  indexes: Index[];
  triggers: string[];
  /** The tables whose foreign keys point at it. DuckDB allows those only within one schema. */
  referencedBy: string[];
}

/** By `foldedKey`, of those of `tables` that exist. Each of DuckDB's catalog functions lists everything, so ask for many at once. */
export async function readDefinitions(database: Database, tables: TableName[]): Promise<Map<string, Definition>> {
  if (tables.length === 0) return new Map();
  const names = quoteText(JSON.stringify(tables.map(({ schema, name }) => ({ schema, name }))));
  const listOf = (item: string, catalog: string, belongs = 'part.table_name = t.table_name'): string =>
    `coalesce((select list(${item}) from ${catalog}() part where part.schema_oid = t.schema_oid and ${belongs}), [])`;
  const column = `{name: column_name, type: data_type, comment: part.comment, "isGenerated": is_generated,
                   "hasDefault": column_default is not null, "isNullable": is_nullable} order by column_index`;
  const found = await database.all<Definition>(
    `select schema_name as schema, table_name as name, sql, comment,
       ${listOf(column, 'duckdb_columns')} as columns,
       ${listOf('{type: constraint_type, columns: constraint_column_names}', 'duckdb_constraints')} as constraints,
       ${listOf('{name: index_name, sql: part.sql, comment: part.comment}', 'duckdb_indexes')} as indexes,
       ${listOf('trigger_name', 'duckdb_triggers')} as triggers,
       ${listOf('part.table_name', 'duckdb_constraints', 'lower(referenced_table) = lower(t.table_name)')} as "referencedBy"
     from duckdb_tables() t
     where database_name = '${CATALOG}' and (lower(schema_name), lower(table_name)) in
       (select lower(one ->> 'schema'), lower(one ->> 'name') from unnest(${names}::json[]) wanted (one))`,
  );
  return new Map(found.map((definition) => [foldedKey(definition), definition]));
}

/** A table as Tailrace makes it. */
export function definitionOf({ schema, name, columns }: Layout): Definition {
  const declared = columns.map(({ name, type }) => `${quoteName(name)} ${type}`);
  const plain = { comment: null, isGenerated: false, hasDefault: false, isNullable: true };
  return {
    schema,
    name,
    sql: `CREATE TABLE ${quoteTable({ schema, name })}(${declared.join(', ')})`,
    comment: null,
    columns: columns.map(({ name, type }) => ({ name, type, ...plain })),
    constraints: [],
    indexes: [],
    triggers: [],
    referencedBy: [],
  };
}

export function findColumn<Named extends { name: string }>(columns: Named[], name: string): Named | undefined {
  const folded = foldName(name);
  return columns.find((column) => column.name === name) ?? columns.find((column) => foldName(column.name) === folded);
}
