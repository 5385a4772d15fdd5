// DuckDB renames, drops and retypes nothing in a table that has an index, and moves no table to another schema. So the
// table is made again from its own definition, that empty twin is altered, which has DuckDB itself carry constraints and
// generated columns along, and the rows, comments and indexes follow. Views find a table by its name, and need nothing.
//
// A table at either end of a foreign key is altered in place instead, as far as DuckDB allows. It cannot be dropped while
// another points at it, and renaming one that points at another leaves that other one unable to delete rows.
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import { readValue } from '../column-types';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { CATALOG, foldName, quoteName, quoteTable, quoteText } from '../sql';
import { commentSql } from './catalog';
import { renameInIndex, retarget, retypeColumns } from './create-sql';
import { definitionOf, type Definition, type Index } from './definition';
import type { ColumnPlan } from './plan-columns';
import { cannotBeAltered, indexInTheWay, isRefusal } from './table-errors';

const createSchema = ({ schema }: TableName): string => `create schema if not exists ${CATALOG}.${quoteName(schema)};`;

/** A value that the new type has no room for becomes NULL, which only happens where a copy then replaces it. */
const convert = (column: string, type: string): string => `try_cast(${quoteName(column)}::varchar as ${type})`;

export async function createTable(database: Database, layout: Layout): Promise<Definition> {
  const definition = definitionOf(layout);
  await database.run(createSchema(layout) + definition.sql);
  return definition;
}

export async function takePlace(
  database: Database,
  built: TableName,
  old: TableName | undefined,
  name: string,
): Promise<void> {
  if (old) await database.run(`drop table ${quoteTable(old)}`);
  await database.run(`alter table ${quoteTable(built)} rename to ${quoteName(name)}`);
}

/** Columns may trade names, and a table cannot be without a column, so those that go or change names step aside first. */
function alterSql(table: TableName, { renamed, retyped, dropped, added }: ColumnPlan): string {
  const leaving = [...renamed.keys(), ...dropped];
  const aside = (name: string): string => quoteName(`_tailrace_was_${name}`);
  return [
    ...[...retyped].map(([name, type]) => `alter ${quoteName(name)} type ${type} using ${convert(name, type)}`),
    ...leaving.map((name) => `rename ${quoteName(name)} to ${aside(name)}`),
    ...added.map(({ name, type }) => `add ${quoteName(name)} ${type}`),
    ...dropped.map((name) => `drop ${aside(name)}`),
    ...[...renamed].map(([name, next]) => `rename ${aside(name)} to ${quoteName(next)}`),
  ]
    .map((action) => `alter table ${quoteTable(table)} ${action};`)
    .join('');
}

export interface Reshaping {
  from: Definition;
  to: Layout;
  plan: ColumnPlan;
  /** For each column of `to`, what the existing rows get if it is added. */
  missingValues: (string | null)[];
  spareName: string;
}

function addedValues({ to, plan, missingValues }: Reshaping): [string, string][] {
  return to.columns.flatMap((column, index): [string, string][] => {
    const missing = missingValues[index] ?? null;
    if (missing === null || !plan.added.includes(column)) return [];
    return [[column.name, readValue(quoteText(missing), column.type, index)]];
  });
}

async function alterInPlace(database: Database, reshaping: Reshaping): Promise<void> {
  const { from, to, plan } = reshaping;
  if (!isSameTable(from, to))
    throw cannotBeAltered(from, 'DuckDB cannot rename a table at either end of a foreign key.');
  await database.run(alterSql(from, plan));
  const values = addedValues(reshaping).map(([name, value]) => `${quoteName(name)} = ${value}`);
  if (values.length > 0) await database.run(`update ${quoteTable(from)} set ${values.join(', ')}`);
}

async function rebuild(database: Database, reshaping: Reshaping): Promise<Index[]> {
  const { from, to, plan, spareName } = reshaping;
  const twin = { schema: to.schema, name: spareName };
  const kept = from.columns
    .filter(({ name }) => !plan.dropped.includes(name))
    .map((column) => ({ ...column, next: plan.renamed.get(column.name) ?? column.name }));
  const values = kept
    .filter(({ isGenerated }) => !isGenerated)
    .map(({ name, next }): [string, string] => {
      const type = plan.retyped.get(name);
      return [next, type === undefined ? quoteName(name) : convert(name, type)];
    })
    .concat(addedValues(reshaping));
  // Where no column remains, the rows still do.
  const selected = values.length > 0 ? values : plan.added.map(({ name }): [string, string] => [name, 'null']);
  const comments = [{ comment: from.comment }, ...kept.map(({ next, comment }) => ({ column: next, comment }))];
  // ALTER TABLE changes the type of no column that a key, a check or a generated column uses.
  const types = from.columns.map(({ name }) => plan.retyped.get(name));
  await database.run(`${createSchema(twin)} ${retarget(retypeColumns(from.sql, types), twin)};
    ${alterSql(twin, { ...plan, retyped: new Map() })}
    ${comments.map((slot) => (slot.comment === null ? '' : commentSql(twin, slot))).join('')}
    insert into ${quoteTable(twin)} (${selected.map(([name]) => quoteName(name)).join(', ')})
    select ${selected.map(([, value]) => value).join(', ')} from ${quoteTable(from)}`);
  await takePlace(database, twin, from, to.name);
  const names = new Map([...plan.renamed].map(([name, next]) => [foldName(name), next]));
  return from.indexes.map((index) => ({ ...index, sql: renameInIndex(index.sql, (name) => names.get(name)) }));
}

/** Returns the indexes that went with the old table, for `createIndexes`. */
export async function reshape(database: Database, reshaping: Reshaping): Promise<Index[]> {
  const { from } = reshaping;
  try {
    const hasForeignKey = from.referencedBy.length > 0 || from.constraints.some(({ type }) => type === 'FOREIGN KEY');
    if (!hasForeignKey) return await rebuild(database, reshaping);
    await alterInPlace(database, reshaping);
    return [];
  } catch (error) {
    throw isRefusal(error) ? cannotBeAltered(from, error.message) : error;
  }
}

/**
 * Has to follow the transaction's last write to the table. A unique index that was made in the same transaction does not
 * refuse a row until the commit, which would then fail for every table.
 */
export async function createIndexes(database: Database, table: TableName, indexes: Index[]): Promise<void> {
  for (const { name, sql, comment } of indexes) {
    const index = quoteTable({ schema: table.schema, name });
    const note = comment === null ? '' : `comment on index ${index} is ${quoteText(comment)}`;
    await database.run(`${retarget(sql, table)}; ${note}`).catch((error: unknown) => {
      throw isRefusal(error) ? indexInTheWay(table, name, error.message) : error;
    });
  }
}
