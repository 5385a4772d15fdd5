import type { TableName } from '@/lib/model/table-name';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { CATALOG, foldedKey, quoteTable, quoteText } from '../sql';

/** A table being loaded has this name and its copy's ID, in its own schema, as DuckDB moves no table between schemas. */
export const LOAD_PREFIX = '_tailrace_load_';
const CLAIM = /^Replicated by Tailrace \(pipeline (\S+), copy (\w+)\)/;

/** DuckDB's tables have no lasting identity, so a comment tells ours from a later one of the same name. */
export interface Claim {
  pipelineId: string;
  copyId: string;
}

export interface Occupant extends TableName {
  isView: boolean;
  claim: Claim | undefined;
}

/** By `foldedKey`. */
export type Occupants = Map<string, Occupant>;

export function claimSql(table: TableName, { pipelineId, copyId }: Claim): string {
  const comment = `Replicated by Tailrace (pipeline ${pipelineId}, copy ${copyId}). Keep this comment.`;
  return `comment on table ${quoteTable(table)} is ${quoteText(comment)}`;
}

export async function readOccupants(database: Database): Promise<Occupants> {
  const rows = await database.all<TableName & { isView: boolean; comment: string | null }>(
    `select schema_name as schema, table_name as name, false as "isView", comment from duckdb_tables() where database_name = '${CATALOG}'
     union all
     select schema_name, view_name, true, null from duckdb_views() where database_name = '${CATALOG}' and not internal`,
  );
  return new Map(
    rows.map(({ comment, ...found }) => {
      const [, pipelineId, copyId] = CLAIM.exec(comment ?? '') ?? [];
      return [foldedKey(found), { ...found, claim: pipelineId && copyId ? { pipelineId, copyId } : undefined }];
    }),
  );
}

/** By each table's `foldedKey`, its columns' types by their names. */
export async function readColumnTypes(database: Database): Promise<Map<string, Map<string, string>>> {
  const rows = await database.all<TableName & { columns: [string, string][] }>(
    `select schema_name as schema, table_name as name, list([column_name, data_type]) as columns
     from duckdb_columns() where database_name = '${CATALOG}' group by all`,
  );
  return new Map(rows.map((row) => [foldedKey(row), new Map(row.columns)]));
}

/** A column that someone has given another type would round what is written to it. */
export function hasColumns(stored: Map<string, string> | undefined, { columns }: Layout): boolean {
  return columns.every(({ name, type }) => stored?.get(name) === type);
}
