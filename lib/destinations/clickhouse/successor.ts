import { DiagnosedError } from '@/lib/model/failure';
import { readDefinitions, readOccupants, type Definition } from './catalog';
import type { NamedClaim } from './claims';
import type { Connection } from './connection';
import { ttlAndSettings } from './engine-clause';
import type { Field, Layout } from './layout';
import type { ColumnMatch } from './match-columns';
import { RESERVED_PREFIX } from './names';
import { isSortedFor, type Predecessor } from './predecessor';
import type { Scratch } from './scratch';
import { quoteName, quoteText } from './sql';
import {
  alterTable,
  DURABLE_INSERTS,
  FENCE,
  fieldDefinitions,
  moveFence,
  versionsDefinition,
  versionsEngine,
} from './table-sql';

const isRefusal = (error: unknown): error is DiagnosedError =>
  error instanceof DiagnosedError && error.diagnosis.code === 'destination_error';

/** For changes to an empty twin of the table, where ClickHouse refuses just what it would on the table itself. */
export function blameAdditions(table: string, error: unknown): never {
  if (!isRefusal(error)) throw error;
  throw new DiagnosedError({
    code: 'destination_dependent_object',
    summary: `ClickHouse would not change the columns of ${table}.`,
    detail: error.details.detail,
    hint: 'Drop the index, projection, TTL or column there that uses a column which has to change, and add it again once the table is Live.',
  });
}

/** CREATE TABLE … AS takes over columns, indexes, projections and constraints, but with an engine no TTL or settings. */
function createResorted(scratch: Scratch, model: Definition, key: string): Promise<string> {
  const rest = ttlAndSettings(model.engineClause);
  return scratch.create(`as ${scratch.connection.table(model.name)} ${key}${rest}`, model.comment);
}

/** ClickHouse wants a default to put in place of NULL, and a conversion between the types, even with no rows. */
async function retype(connection: Connection, table: string, { name, sql }: Field): Promise<void> {
  const column = `modify column ${quoteName(name)}`;
  const to = (type: string): string[] => [`${column} ${type} default defaultValueOfTypeName(${quoteText(type)})`];
  await alterTable(connection, table, to(sql)).catch((error: unknown) => {
    if (!isRefusal(error)) throw error;
    return alterTable(connection, table, to('String'), to(sql));
  });
  await alterTable(connection, table, [`${column} remove default`]);
}

async function changeColumns(connection: Connection, table: string, match: ColumnMatch): Promise<void> {
  const rename = (from: string, to: string): string => `rename column ${quoteName(from)} to ${quoteName(to)}`;
  const renamed = match.kept.filter(({ column, field }) => column.name !== field.name);
  // By way of other names, as two columns may have traded theirs.
  const interim = (index: number): string => `${RESERVED_PREFIX}_renamed_${index.toString()}`;
  await alterTable(
    connection,
    table,
    match.dropped.map(({ name }) => `drop column ${quoteName(name)}`),
    renamed.map(({ column }, index) => rename(column.name, interim(index))),
    renamed.map(({ field }, index) => rename(interim(index), field.name)),
    match.added.map((field) => `add column ${fieldDefinitions([field])}`),
  );
  for (const { column, field } of match.kept) if (column.type !== field.sql) await retype(connection, table, field);
}

/** A column of the sorting key cannot be altered, so the changes are made on a twin that has no key. */
async function createReshaped(
  scratch: Scratch,
  model: Definition,
  match: ColumnMatch,
  layout: Layout,
): Promise<string> {
  const { connection } = scratch;
  const twin = await createResorted(scratch, model, versionsEngine());
  await changeColumns(connection, twin, match);
  // Renaming a column rewrites the TTL that uses it.
  const [{ engineClause } = model] = await connection.rows<Pick<Definition, 'engineClause'>>(
    `select engine_full as engineClause from system.tables
     where database = ${quoteText(connection.database)} and name = ${quoteText(twin)}`,
  );
  const name = await createResorted(scratch, { ...model, name: twin, engineClause }, versionsEngine(layout));
  await scratch.drop(twin);
  return name;
}

async function asBase(connection: Connection, name: string, layout: Layout): Promise<NamedClaim> {
  return { name, uuid: (await readOccupants(connection, [name])).get(name)?.uuid ?? '', layout };
}

/** Makes an empty table of versions that has nothing of a user's. */
export async function createPlainTable(scratch: Scratch, layout: Layout, firstNumber: bigint): Promise<NamedClaim> {
  return asBase(scratch.connection, await scratch.create(versionsDefinition(layout, firstNumber)), layout);
}

/** Whether two scratch tables differ in nothing but their names and the numbers in their fences. */
export async function areDefinedAlike(connection: Connection, names: [string, string]): Promise<boolean> {
  const fenceNumber = new RegExp(`(CONSTRAINT ${FENCE} CHECK \\D+64\\D+)\\d+`);
  const definitions = await readDefinitions(connection, names);
  const [one, other] = names.map((name) =>
    definitions.get(name)?.createQuery.replace(name, '').replace(fenceNumber, '$1'),
  );
  return one !== undefined && one === other;
}

/** Makes an empty table of the layout to take its predecessor's place, with all that users gave that one. */
export async function createSuccessor(
  scratch: Scratch,
  { table, match }: Pick<Predecessor, 'table' | 'match'>,
  layout: Layout,
  firstNumber: bigint,
): Promise<NamedClaim> {
  const { connection } = scratch;
  if (!table) return createPlainTable(scratch, layout, firstNumber);
  const isSameForm =
    match.added.length + match.dropped.length === 0 &&
    match.kept.every(({ column, field }) => column.name === field.name && column.type === field.sql) &&
    isSortedFor(table, layout);
  const name = isSameForm
    ? await scratch.create(`as ${connection.table(table.name)}`, table.comment)
    : await createReshaped(scratch, table, match, layout).catch((error: unknown) => blameAdditions(table.name, error));
  await alterTable(connection, name, moveFence(firstNumber));
  // A table that a user made lacks these.
  if (!table.madeBy) await alterTable(connection, name, [`modify setting ${DURABLE_INSERTS}`]);
  return asBase(connection, name, layout);
}
