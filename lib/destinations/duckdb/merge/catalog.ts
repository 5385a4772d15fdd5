import type { TableName } from '@/lib/model/table-name';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { CATALOG, foldedKey, quoteName, quoteTable, quoteText } from '../sql';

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
  /** A comment on the table that someone else wrote. */
  ownComment?: string;
  /** The column whose comment holds the claim. */
  claimedColumn?: string;
}

/** By `foldedKey`. */
export type Occupants = Map<string, Occupant>;

function commentSql(table: TableName, column: string | undefined, text: string | undefined): string {
  const target =
    column === undefined ? `table ${quoteTable(table)}` : `column ${quoteTable(table)}.${quoteName(column)}`;
  return `comment on ${target} is ${text === undefined ? 'null' : quoteText(text)};`;
}

/** The table and its first column both get the comment, so that people can write their own on either. */
export function claimSql(layout: Layout, { pipelineId, copyId }: Claim, ownComment: string | undefined): string {
  const comment = `Replicated by Tailrace (pipeline ${pipelineId}, copy ${copyId}). Keep this comment.`;
  return commentSql(layout, undefined, ownComment ?? comment) + commentSql(layout, layout.columns[0]?.name, comment);
}

export function disclaimSql(occupant: Occupant): string {
  const { ownComment, claimedColumn } = occupant;
  const onColumn = claimedColumn === undefined ? '' : commentSql(occupant, claimedColumn, undefined);
  return commentSql(occupant, undefined, ownComment) + onColumn;
}

/** Whether it is a load that has not taken its place yet. */
export function isLoad({ name, claim }: Occupant): boolean {
  return claim !== undefined && name === LOAD_PREFIX + claim.copyId;
}

function readClaim(comment: string | null): Claim | undefined {
  const [, pipelineId, copyId] = CLAIM.exec(comment ?? '') ?? [];
  return pipelineId && copyId ? { pipelineId, copyId } : undefined;
}

export async function readOccupants(database: Database): Promise<Occupants> {
  const rows = await database.all<
    TableName & { isView: boolean } & Record<'onTable' | 'column' | 'onColumn', string | null>
  >(
    `select t.schema_name as schema, t.table_name as name, false as "isView", t.comment as "onTable", c.column_name as "column", c.comment as "onColumn"
     from duckdb_tables() t left join (from duckdb_columns() where column_index = 1) c using (database_name, schema_name, table_name)
     where database_name = '${CATALOG}'
     union all
     select schema_name, view_name, true, null, null, null from duckdb_views() where database_name = '${CATALOG}' and not internal`,
  );
  return new Map(
    rows.map(({ onTable, column, onColumn, ...found }) => {
      const [byTable, byColumn] = [readClaim(onTable), readClaim(onColumn)];
      const ownComment = byTable ? undefined : (onTable ?? undefined);
      const claimedColumn = byColumn && (column ?? undefined);
      return [foldedKey(found), { ...found, claim: byTable ?? byColumn, ownComment, claimedColumn }];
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
