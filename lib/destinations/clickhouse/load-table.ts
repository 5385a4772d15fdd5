import type { CopyText } from '@/lib/engine/contract/loading';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { keysAreShared } from '../kit/errors';
import { holdsValues } from './catalog';
import type { Claim, NamedClaim } from './claims';
import type { Connection } from './connection';
import type { Context } from './context';
import { copyPartsIn } from './copy-in';
import { Draft } from './draft';
import { dataFields, identityFields, type Layout } from './layout';
import { markLent } from './match-columns';
import { moveRows, type UserValues } from './move-rows';
import { namesOf, versionsName } from './names';
import { assertNoObstacle, findPredecessor, isSortedFor, type Predecessor } from './predecessor';
import type { Scratch } from './scratch';
import type { Staging } from './staging-tables';
import { areDefinedAlike, createPlainTable, createSuccessor } from './successor';
import { currentRows } from './table-sql';

interface Survey extends Predecessor {
  /** The claim on the predecessor, where that holds the same source table. */
  claim: Claim | null;
  /** The UUIDs of what the user agreed to have replaced. */
  replaceable: string[];
}

/** Finds what the copy would take the place of, and throws unless it may. */
async function survey(
  { claims }: Context,
  connection: Connection,
  layout: Layout,
  previous?: TableShape,
): Promise<Survey> {
  const former = previous && claims.of(previous);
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
  return { ...predecessor, claim: claim?.layout.oid === layout.oid ? claim : null, replaceable };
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
}

/** Returns the draft by which the rows take the place of the present table's, with all that users have given that. */
export async function replaceTable(
  context: Context,
  scratch: Scratch,
  { layout, previous }: Copy,
  { table, firstNumber, model }: Filled,
): Promise<Draft> {
  const { connection } = scratch;
  // A long copy leaves time for the names to be taken, and for users to add to the table.
  const present = await survey(context, connection, layout, previous);
  const userValues = findUserValues(present, layout);
  let base = table;
  if (userValues || (present.table && present.table.createQuery !== model)) {
    const successor = await createSuccessor(scratch, present, layout, firstNumber);
    if (userValues || !(await areDefinedAlike(connection, [table.name, successor.name]))) {
      const from = `(select * from ${currentRows(connection.table(table.name))})`;
      await moveRows(connection, { from, to: successor.name, layout, userValues });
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
  const count = await copyPartsIn(connection, context.numbers, table, parts);
  if (isKeyPerPartition(shape)) await assertKeysUnique(connection, table.name, shape, count);
  return replaceTable(context, scratch, copy, { table, firstNumber, model: present.table?.createQuery });
}

/** Makes an empty staging table, unless its rows could not replace the present table's as things stand. */
export async function createStaging(context: Context, scratch: Scratch, { layout, previous }: Copy): Promise<Staging> {
  const firstNumber = context.numbers.next();
  const present = await survey(context, scratch.connection, layout, previous);
  if (present.table) await scratch.drop((await createSuccessor(scratch, present, layout, firstNumber)).name);
  return { ...(await createPlainTable(scratch, layout, firstNumber)), firstNumber: firstNumber.toString() };
}
