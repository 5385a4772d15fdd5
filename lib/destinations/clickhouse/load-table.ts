import type { CopyText } from '@/lib/engine/contract/loading';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { keysAreShared } from '../kit/errors';
import { holdsValues, type Definition } from './catalog';
import type { Claim, NamedClaim } from './claims';
import type { Connection } from './connection';
import type { Context } from './context';
import { copyPartsIn } from './copy-in';
import { Draft } from './draft';
import { collectKeptRows } from './kept-rows';
import {
  areAlike,
  columnAt,
  dataFields,
  fieldsOf,
  identityFields,
  keepsDeleted,
  storedFields,
  type ColumnLayout,
  type Layout,
} from './layout';
import { markLent } from './match-columns';
import { moveRows, type UserValues } from './move-rows';
import { namesOf, versionsName } from './names';
import { assertNoObstacle, findPredecessor, hasFields, isSortedFor, viewFields, type Predecessor } from './predecessor';
import { restate } from './restate';
import { insertRows, type Rows } from './row-sets';
import type { Scratch } from './scratch';
import type { Staging } from './staging-tables';
import { areDefinedAlike, createPlainTable, createSuccessor } from './successor';
import { currentRows, fieldNames } from './table-sql';

interface Survey extends Predecessor {
  /** The claim on the predecessor, where that holds the same source table. */
  claim: Claim | null;
  /** The UUIDs of what the user agreed to have replaced. */
  replaceable: string[];
  /** The predecessor's rows, where the pipeline wrote them. */
  rows: Rows | undefined;
}

/** With the columns that it still has. One may have its name in `next` already, by a change that was given up. */
function rowsIn(connection: Connection, table: Definition, { layout }: Claim, next: Layout): Rows {
  const isThere = (column: ColumnLayout): boolean =>
    fieldsOf(layout, column).every(({ name, sql }) =>
      table.columns.some((one) => one.name === name && one.type === sql),
    );
  const columns = layout.columns.flatMap(
    (column) => [column, { ...column, name: columnAt(next, column.attnum)?.name ?? column.name }].find(isThere) ?? [],
  );
  return { sql: `(select * from ${currentRows(connection.table(table.name))})`, layout: { ...layout, columns } };
}

/** Finds what the copy would take the place of, and throws unless it may. */
async function survey(
  { claims, pipelineId }: Context,
  connection: Connection,
  layout: Layout,
  previous?: TableShape,
): Promise<Survey> {
  const former = previous && claims.lastOf(previous);
  const formerNames = former?.layout.oid === layout.oid ? namesOf(former.layout.table) : [];
  const definitions = await claims.readDefinitions([...namesOf(layout.table), ...formerNames]);
  const replaceable = await claims.assertMayReplace(layout.table, definitions);
  // Where the new name has a table already, that one is replaced, and the one with the former name is left as it is.
  const isMoved =
    former &&
    !namesOf(layout.table).some((name) => definitions.has(name)) &&
    definitions.get(versionsName(former.layout.table))?.uuid === former.uuid;
  const claim = isMoved ? former : claims.of(layout.table);
  const predecessor = findPredecessor(definitions, (claim?.layout ?? layout).table, claim, layout);
  assertNoObstacle(connection, predecessor, layout);
  const { table } = predecessor;
  const rows = claim && table?.madeBy === pipelineId ? rowsIn(connection, table, claim, layout) : undefined;
  return { ...predecessor, claim: claim?.layout.oid === layout.oid ? claim : null, replaceable, rows };
}

/** Rows are matched by the new key where the old table has its columns, and otherwise by all that the two share. */
function findUserValues({ table, match }: Predecessor, layout: Layout): UserValues | undefined {
  const columns = match.users.filter(holdsValues).map(({ name }) => name);
  if (!table || columns.length === 0) return undefined;
  const pairsOf = (fields: { name: string }[]): UserValues['matchBy'] =>
    match.kept
      .filter(({ field }) => fields.some(({ name }) => name === field.name))
      .map(({ column, field }) => [column.name, field.name]);
  const key = layout.key.length > 0 ? pairsOf(identityFields(layout)) : [];
  const matchBy = key.length > 0 && key.length === layout.key.length ? key : pairsOf(dataFields(layout));
  // Pairing alike rows off takes a sort of both tables, which a key that stays the same spares.
  const isSameKey = matchBy === key && isSortedFor(table, layout) && key.every(([old, next]) => old === next);
  return { table: table.name, columns, matchBy, matchIs: isSameKey ? 'key' : 'values' };
}

/** Rows that share a key would become one without a word. */
async function assertKeysUnique(
  connection: Connection,
  table: string,
  shape: TableShape,
  count: number,
): Promise<void> {
  const [kept] = await connection.rows<{ n: string }>(
    `select count() as n from ${currentRows(connection.table(table))}`,
    'long',
  );
  if (Number(kept?.n) !== count)
    throw keysAreShared(shape, { furtherHint: 'A TTL on the table in ClickHouse looks the same, so remove any.' });
}

/** What a copy is of. `previous` is the shape under which the same source table was last written. */
interface Copy {
  layout: Layout;
  previous: TableShape | undefined;
}

/** A table that holds all of a copy's rows. */
interface Filled {
  table: NamedClaim;
  /** Every row in it has a higher number. */
  firstNumber: bigint;
  /** The definition of the predecessor whose successor it was made as, if it was. */
  model?: string;
  /** They are the present table's own rows, so those that it keeps as deleted are among them. */
  isRewrite?: boolean;
}

/** Returns the draft by which the rows take the place of the present table's, with all that users have given that. */
export async function replaceTable(
  context: Context,
  scratch: Scratch,
  { layout, previous }: Copy,
  { table, firstNumber, model, isRewrite }: Filled,
): Promise<Draft> {
  const { connection } = scratch;
  // A long copy leaves time for the names to be taken, and for users to add to the table.
  const present = await survey(context, connection, layout, previous);
  const userValues = findUserValues(present, layout);
  const copied = `select ${fieldNames(storedFields(layout))} from ${currentRows(connection.table(table.name))}`;
  // They go to a successor, since a staging table would still have them if the transaction failed.
  const kept =
    present.rows && keepsDeleted(layout) && !isRewrite
      ? await collectKeptRows(context, scratch, { ...present.rows, shape: previous }, { sql: `(${copied})`, layout })
      : undefined;
  let base = table;
  if (kept || userValues || (present.table && present.table.createQuery !== model)) {
    const successor = await createSuccessor(scratch, present, layout, firstNumber);
    if (kept || userValues || !(await areDefinedAlike(connection, [table.name, successor.name]))) {
      const more = kept ? `union all select ${fieldNames(storedFields(layout))} from ${connection.table(kept)}` : '';
      await moveRows(connection, { from: `(${copied} ${more})`, to: successor.name, layout, userValues });
      if (kept) await scratch.drop(kept);
      base = successor;
    }
    await scratch.drop(base === table ? successor.name : table.name);
  }
  const { name, uuid } = base;
  const draft = new Draft(context, scratch, { name, uuid, layout: markLent(layout, present.match) }, present.claim);
  draft.replaceable = present.replaceable;
  return draft;
}

/** Fills a new table, which takes the place of the present one when the draft is committed. */
export async function loadTable(
  context: Context,
  scratch: Scratch,
  copy: Copy & { shape: TableShape; parts: CopyText[] },
): Promise<Draft> {
  const { shape, layout, parts, previous } = copy;
  const { connection } = scratch;
  const firstNumber = context.numbers.next();
  const present = await survey(context, connection, layout, previous);
  const table = await createSuccessor(scratch, present, layout, firstNumber);
  const count = await copyPartsIn(connection, context, table, parts);
  if (isKeyPerPartition(shape)) await assertKeysUnique(connection, table.name, shape, count);
  return replaceTable(context, scratch, copy, { table, firstNumber, model: present.table?.createQuery });
}

/** Whether the claim, the table and its view are all as the layout wants them. A plan that was given up leaves them apart. */
function hasLayout({ claim, rows, table, view, match }: Survey, layout: Layout): boolean {
  if (!claim || !rows || !view?.madeBy || table?.uuid !== claim.uuid || table.name !== versionsName(layout.table))
    return false;
  return (
    areAlike(claim.layout, layout) &&
    areAlike(rows.layout, layout) &&
    hasFields(view, viewFields(layout, match.users, view))
  );
}

/**
 * Moves a table's rows into a new one of another layout, with the masks and types that this has. They are those of
 * `draft` where the transaction has touched the table. Returns undefined if the table is as it should be already.
 */
export async function rewriteTable(
  context: Context,
  scratch: Scratch,
  copy: Copy,
  draft?: Draft,
): Promise<Draft | undefined> {
  const { layout, previous } = copy;
  const { connection } = scratch;
  const firstNumber = context.numbers.next();
  const present = await survey(context, connection, layout, previous);
  const rows = draft ? await draft.rows() : present.claim && present.rows;
  if (!draft && hasLayout(present, layout)) return undefined;
  const table = await createSuccessor(scratch, present, layout, firstNumber);
  if (rows) {
    await restate(context, scratch, { ...rows, shape: previous }, { layout }, (restated) =>
      insertRows(connection, table.name, restated, context.numbers.next()),
    );
  }
  await draft?.discard();
  return replaceTable(context, scratch, copy, {
    table,
    firstNumber,
    model: present.table?.createQuery,
    isRewrite: true,
  });
}

/** Makes an empty staging table, unless its rows could not replace the present table's as things stand. */
export async function createStaging(context: Context, scratch: Scratch, { layout, previous }: Copy): Promise<Staging> {
  const firstNumber = context.numbers.next();
  const present = await survey(context, scratch.connection, layout, previous);
  if (present.table) await scratch.drop((await createSuccessor(scratch, present, layout, firstNumber)).name);
  return { ...(await createPlainTable(scratch, layout, firstNumber)), firstNumber: firstNumber.toString() };
}
