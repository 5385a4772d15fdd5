import { isDeepStrictEqual } from 'node:util';
import { DiagnosedError } from '@/lib/model/failure';
import { tableLabel, type TableName } from '@/lib/model/table-name';
import { readValue } from '../column-types';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { CATALOG, quoteName, quoteTable, quoteText } from '../sql';

const NAME = String.raw`(?:"(?:[^"]|"")*"|[^\s".(]+)`;
const INDEX = new RegExp(String.raw`^(CREATE (?:UNIQUE )?INDEX ${NAME} ON )${NAME}(?:\.${NAME})*`);

export async function createTable(database: Database, layout: Layout): Promise<void> {
  const columns = layout.columns.map(({ name, type }) => `${quoteName(name)} ${type}`);
  await database.run(`create schema if not exists ${CATALOG}.${quoteName(layout.schema)};
                      create table ${quoteTable(layout)} (${columns.join(', ')})`);
}

/** Views find a table by its name, so they carry over by themselves. Users' indexes are made again. */
export async function takePlace(
  database: Database,
  built: TableName,
  old: TableName | undefined,
  name: string,
): Promise<void> {
  const indexes = old
    ? await database.all<{ index_name: string; sql: string }>(
        `select index_name, sql from duckdb_indexes()
         where database_name = '${CATALOG}' and schema_name = ${quoteText(old.schema)} and table_name = ${quoteText(old.name)}`,
      )
    : [];
  if (old) await database.run(`drop table ${quoteTable(old)}`);
  await database.run(`alter table ${quoteTable(built)} rename to ${quoteName(name)}`);
  const table = { schema: built.schema, name };
  for (const { index_name: index, sql } of indexes) {
    await database.run(sql.replace(INDEX, (_, start: string) => start + quoteTable(table))).catch((error: unknown) => {
      throw new DiagnosedError({
        code: 'destination_index_in_the_way',
        summary: `The index "${index}" that someone added in DuckDB does not suit the new form of ${tableLabel(table)}.`,
        detail: (error as Error).message,
        hint: 'Drop that index. The table then catches up by itself.',
      });
    });
  }
}

/** Where the old table has just the right columns it only gets new rows, and so keeps what users have added to it. */
export async function refill(database: Database, loaded: Layout, old: TableName): Promise<boolean> {
  const described = await database.all<{ column_name: string; column_type: string }>(`describe ${quoteTable(old)}`);
  const stored = described.map((column) => [column.column_name, column.column_type]);
  const wanted = loaded.columns.map(({ name, type }) => [name, type]);
  if (!isDeepStrictEqual(stored, wanted)) return false;
  await database.run(`delete from ${quoteTable(old)}; insert into ${quoteTable(old)} by name from ${quoteTable(loaded)};
                      drop table ${quoteTable(loaded)}`);
  return true;
}

/** Builds the table anew, since DuckDB alters none that has an index, and moves none to another schema. */
export async function rebuild(
  database: Database,
  from: Layout,
  to: Layout,
  missingValues: (string | null)[],
  spareName: string,
): Promise<void> {
  const built = { ...to, name: spareName };
  const values = to.columns.map(({ attnum, type }, index) => {
    const old = from.columns.find((column) => column.attnum === attnum);
    const missing = missingValues[index] ?? null;
    if (old) return quoteName(old.name);
    return missing === null ? 'null' : readValue(quoteText(missing), type, index);
  });
  await createTable(database, built);
  await database.run(`insert into ${quoteTable(built)} select ${values.join(', ')} from ${quoteTable(from)}`);
  await takePlace(database, built, from, to.name);
}
