import type { CopyText } from '@/lib/engine/contract/loading';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { keysAreShared } from '../kit/errors';
import { holdsValues } from './catalog';
import type { Claim } from './claims';
import type { Connection } from './connection';
import type { Context } from './context';
import { copyIn } from './copy-in';
import { Draft } from './draft';
import { dataFields, identityFields, type Layout } from './layout';
import { markLent } from './match-columns';
import { moveRows, type UserValues } from './move-rows';
import { namesOf, versionsName } from './names';
import { assertNoObstacle, findPredecessor, isSortedFor, type Predecessor } from './predecessor';
import type { Scratch } from './scratch';
import { createSuccessor } from './successor';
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
  counts: number[],
): Promise<void> {
  const [kept] = await connection.rows<{ n: string }>(
    `select count() as n from ${currentRows(connection.table(table))}`,
    'long',
  );
  if (Number(kept?.n) !== counts.reduce((sum, count) => sum + count, 0))
    throw keysAreShared(shape, { furtherHint: 'A TTL on the table in ClickHouse looks the same, so remove any.' });
}

interface Load {
  shape: TableShape;
  layout: Layout;
  parts: CopyText[];
  previous: TableShape | undefined;
}

/** Fills a new table, which takes the place of the present one when the draft is committed. */
export async function loadTable(context: Context, scratch: Scratch, load: Load): Promise<Draft> {
  const { shape, layout, parts, previous } = load;
  const { connection } = scratch;
  const firstNumber = context.numbers.next();
  const before = await survey(context, connection, layout, previous);
  let base = await createSuccessor(scratch, before, layout, firstNumber);
  const from = base.name;
  const counts = await Promise.all(parts.map((rows) => copyIn(connection, context.numbers, from, layout, rows)));
  if (isKeyPerPartition(shape)) await assertKeysUnique(connection, from, shape, counts);

  // A long copy leaves time for the names to be taken, and for users to add to the table.
  const after = await survey(context, connection, layout, previous);
  const userValues = findUserValues(after, layout);
  if (userValues || (after.table && after.table.createQuery !== before.table?.createQuery)) {
    base = await createSuccessor(scratch, after, layout, firstNumber);
    await moveRows(connection, { from, to: base.name, layout, userValues });
    await scratch.drop(from);
  }
  const draft = new Draft(context, scratch, { ...base, layout: markLent(layout, after.match) }, after.claim);
  draft.replaceable = after.replaceable;
  return draft;
}
