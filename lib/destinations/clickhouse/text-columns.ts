// Before there were rules, users had a column kept as text by listing it in a table, which Tailrace no longer makes. Its
// entries still hold. Turning them into `asText` would copy each of their tables again, as any change of that rule does,
// and other pipelines may share the database and the entries.
import type { TableRecord } from '@/lib/engine/contract/records';
import { bareName, isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { readOccupants } from './catalog';
import type { Connection } from './connection';
import type { Context } from './context';

export const TEXT_COLUMNS_TABLE = '_tailrace_text_columns';

/** Tells which columns are listed for a table, by its name on the source. */
export async function readTextColumns(connection: Connection): Promise<(table: TableName) => string[]> {
  const rows = await connection.rows<TableName & { column: string }>(
    `select schema_name as schema, table_name as name, column_name as column from ${connection.table(TEXT_COLUMNS_TABLE)}`,
  );
  return (table) => rows.filter((row) => isSameTable(row, table)).map(({ column }) => column);
}

/** A table that a rule renames, and its history, are known by their source's name only from the stored `records`. */
export function honourTextColumns(connection: Connection, records: TableRecord[]): Context['textColumnsOf'] {
  const sourceNames = new Map(records.map(({ shape }) => [shape.oid, bareName(shape)]));
  return async (shape) => {
    const isThere = (await readOccupants(connection, [TEXT_COLUMNS_TABLE])).size > 0;
    if (!isThere) return [];
    const own = shape.historyOf ? { ...shape, name: shape.name.replace(/_history$/, '') } : shape;
    return [own, sourceNames.get(shape.historyOf?.oid ?? shape.oid) ?? own].flatMap(await readTextColumns(connection));
  };
}
