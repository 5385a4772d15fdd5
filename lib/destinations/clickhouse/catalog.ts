import { setTimeout as sleep } from 'node:timers/promises';
import { CopyNeeded } from '@/lib/engine/contract/errors';
import type { Connection } from './connection';
import { storedFields, type Layout } from './layout';
import { ownerInComment, scratchPrefix } from './names';
import { quoteText } from './sql';

const DROP_WAIT_MS = 2000;
const OCCUPANT_FIELDS = 'name, uuid, engine, comment, dependencies_table as materializedViews';

/** Whatever has a name in the database. */
export interface Occupant {
  name: string;
  /** Stays with a table when it is renamed, and is never given to another. */
  uuid: string;
  engine: string;
  comment: string;
  /** The pipeline that made it, which may since have been deleted. */
  madeBy: string | null;
  /** The names of those that are fed by its inserts. */
  materializedViews: string[];
}

/** By name: those of `names`, or all. */
export async function readOccupants(connection: Connection, names?: string[]): Promise<Map<string, Occupant>> {
  const rows = await connection.rows<Omit<Occupant, 'madeBy'>>(
    `select ${OCCUPANT_FIELDS} from system.tables
     where database = ${quoteText(connection.database)} ${names ? `and name in (${names.map(quoteText).join(', ')})` : ''}`,
  );
  return new Map(rows.map((row) => [row.name, { ...row, madeBy: ownerInComment(row.comment) }]));
}

export interface Column {
  name: string;
  type: string;
  /** Such as DEFAULT, MATERIALIZED or ALIAS. Empty for none. */
  defaultKind: string;
  comment: string;
}

/** An occupant with all that its users may have given it. */
export interface Definition extends Occupant {
  createQuery: string;
  /** The engine with its arguments, keys, TTL and settings. */
  engineClause: string;
  sortingKey: string;
  /** Of a view. */
  select: string;
  columns: Column[];
}

/** By name, those of `names` that exist. It costs ClickHouse a file for each, which `readOccupants` does not. */
export async function readDefinitions(connection: Connection, names: string[]): Promise<Map<string, Definition>> {
  const [database, tables] = [quoteText(connection.database), names.map(quoteText).join(', ')];
  const rows = await connection.rows<Omit<Definition, 'madeBy' | 'columns'>>(
    `select ${OCCUPANT_FIELDS}, create_table_query as createQuery, engine_full as engineClause,
       sorting_key as sortingKey, as_select as \`select\`
     from system.tables where database = ${database} and name in (${tables})`,
  );
  const definitions = new Map<string, Definition>(
    rows.map((row) => [row.name, { ...row, madeBy: ownerInComment(row.comment), columns: [] }]),
  );
  if (definitions.size === 0) return definitions;
  const columns = await connection.rows<Column & { table: string }>(
    `select table, name, type, default_kind as defaultKind, comment from system.columns
     where database = ${database} and table in (${tables}) order by position`,
  );
  for (const { table, ...column } of columns) definitions.get(table)?.columns.push(column);
  return definitions;
}

/** Whether rows hold values of their own in it, which ClickHouse cannot work out again from the other columns. */
export function holdsValues({ defaultKind }: Pick<Column, 'defaultKind'>): boolean {
  return defaultKind === '' || defaultKind === 'DEFAULT';
}

/** What users have done to a table that bears on writing to it. */
export interface Additions {
  /** The columns in which they keep values of their own. */
  columns: string[];
  engineClause: string;
}

/** Throws CopyNeeded unless the table named is still the one that was made with this UUID and layout. */
export async function checkTable(
  connection: Connection,
  name: string,
  uuid: string,
  layout: Layout,
): Promise<Additions> {
  const [database, table] = [quoteText(connection.database), quoteText(name)];
  const rows = await connection.rows<Omit<Column, 'comment'>>(
    `select name, type, default_kind as defaultKind from system.columns where database = ${database} and table = ${table}
     union all select '', toString(uuid), engine_full from system.tables where database = ${database} and name = ${table}`,
  );
  const unmatched = new Map(rows.map((row) => [row.name, row]));
  const { type: foundUuid, defaultKind: engineClause = '' } = unmatched.get('') ?? {};
  if (foundUuid !== uuid) throw new CopyNeeded('It is gone from the destination.');
  unmatched.delete('');
  for (const field of storedFields(layout)) {
    if (unmatched.get(field.name)?.type !== field.sql) {
      throw new CopyNeeded(`Its column "${field.name}" was dropped or changed at the destination.`);
    }
    unmatched.delete(field.name);
  }
  return { columns: [...unmatched.values()].filter(holdsValues).map((column) => column.name), engineClause };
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
  kept: string[] = [],
): Promise<void> {
  return discardTables(
    connection,
    [...occupants.keys()].filter((name) => name.startsWith(scratchPrefix(pipelineId)) && !kept.includes(name)),
  );
}
