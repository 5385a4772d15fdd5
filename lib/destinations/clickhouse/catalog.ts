import { setTimeout as sleep } from 'node:timers/promises';
import type { TableName } from '@/lib/model/table-name';
import type { Connection } from './connection';
import { storedFields, type Layout } from './layout';
import { ownerInComment, scratchPrefix, TEXT_COLUMNS_TABLE } from './names';
import { quoteText } from './sql';

const DROP_WAIT_MS = 2000;

/** Whatever has a name in the database. */
export interface Occupant {
  name: string;
  /** Stays with a table when it is renamed, and is never given to another. */
  uuid: string;
  engine: string;
  /** The pipeline that made it, which may since have been deleted. */
  madeBy: string | null;
  /** The names of those that are fed by its inserts. */
  materializedViews: string[];
}

/** By name: those of `names`, or all. */
export async function readOccupants(connection: Connection, names?: string[]): Promise<Map<string, Occupant>> {
  const rows = await connection.rows<Omit<Occupant, 'madeBy'> & { comment: string }>(
    `select name, uuid, engine, comment, dependencies_table as materializedViews from system.tables
     where database = ${quoteText(connection.database)} ${names ? `and name in (${names.map(quoteText).join(', ')})` : ''}`,
  );
  return new Map(rows.map(({ comment, ...row }) => [row.name, { ...row, madeBy: ownerInComment(comment) }]));
}

/** Why the table named is no longer the one that was made with this UUID and layout, if it is not. */
export async function findDamage(
  connection: Connection,
  name: string,
  uuid: string,
  layout: Layout,
): Promise<string | undefined> {
  const [database, table] = [quoteText(connection.database), quoteText(name)];
  const rows = await connection.rows<{ name: string; type: string }>(
    `select name, type from system.columns where database = ${database} and table = ${table}
     union all select '', toString(uuid) from system.tables where database = ${database} and name = ${table}`,
  );
  const types = new Map(rows.map((row) => [row.name, row.type]));
  if (types.get('') !== uuid) return 'It is gone from the destination.';
  const changed = storedFields(layout).find((field) => types.get(field.name) !== field.sql);
  return changed && `Its column "${changed.name}" was dropped or changed at the destination.`;
}

/** The columns that the operator has asked to have kept as text. */
export async function readTextColumns(connection: Connection, { schema, name }: TableName): Promise<string[]> {
  const rows = await connection.rows<{ column_name: string }>(
    `select column_name from ${connection.table(TEXT_COLUMNS_TABLE)}
     where schema_name = ${quoteText(schema)} and table_name = ${quoteText(name)}`,
  );
  return rows.map((row) => row.column_name);
}

export async function dropTables(connection: Connection, names: Iterable<string>): Promise<void> {
  for (const name of names) await connection.run(`drop table if exists ${connection.table(name)}`);
}

/**
 * For tables that nothing needs any more. One that cannot be dropped now is left to the next opening.
 *
 * Without SYNC, ClickHouse keeps a dropped table's files for eight minutes. With it, the statement waits for every query
 * that still reads the table, which may be a user's long one. The drop goes ahead whether or not we stay for the answer.
 */
export async function discardTables(connection: Connection, names: Iterable<string>): Promise<void> {
  for (const name of names) {
    const dropping = connection.run(`drop table if exists ${connection.table(name)} sync`).catch(() => undefined);
    await Promise.race([dropping, sleep(DROP_WAIT_MS, undefined, { ref: false })]);
  }
}

export function dropScratchTables(
  connection: Connection,
  pipelineId: string,
  occupants: Map<string, Occupant>,
): Promise<void> {
  return discardTables(
    connection,
    [...occupants.keys()].filter((name) => name.startsWith(scratchPrefix(pipelineId))),
  );
}
