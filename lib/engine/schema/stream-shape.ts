import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import type { Relation, RelationColumn } from '@/lib/postgres/protocol/pgoutput';
import { diffColumns, holdsSameValues, widensKey } from './plan-change';
import { isLaterXid } from './xid-order';

function isSameColumn(sent: RelationColumn, column: ColumnShape | undefined): boolean {
  return sent.name === column?.name && sent.typeOid === column.typeOid && sent.typeModifier === column.typeModifier;
}

/** As it was when described. Its name and its width may each be of either end, as no width changes a value. */
function findColumn(sent: RelationColumn, stored: TableShape, current: TableShape): ColumnShape | undefined {
  const known = [...current.columns, ...stored.columns];
  const exact = known.find((column) => isSameColumn(sent, column));
  if (exact) return exact;
  const named = known.find((column) => column.name === sent.name && holdsSameValues(column, sent));
  const widest = current.columns.find(({ attnum }) => attnum === named?.attnum);
  return widest && { ...widest, name: sent.name, typeOid: sent.typeOid, typeModifier: sent.typeModifier };
}

/** For a message that has the shape's columns. */
function hasKeyAsIdentity({ columns, identityIsFull }: Relation, shape: TableShape): boolean {
  return (
    !identityIsFull && shape.columns.every(({ attnum }, index) => shape.key.includes(attnum) === columns[index]?.isKey)
  );
}

/** Whether rows sent under this Relation message can be written to a table of this shape. */
export function describesShape(relation: Relation, shape: TableShape): boolean {
  const { columns, identityIsFull } = relation;
  if (columns.length !== shape.columns.length) return false;
  if (!columns.every((sent, index) => isSameColumn(sent, shape.columns[index]))) return false;
  if (shape.keyIsIdentity) return hasKeyAsIdentity(relation, shape);
  // A root's flags say nothing of what its partitions send.
  if (shape.leaves !== null || !columns.some(({ isKey }) => isKey)) return true;
  // With no constraint behind it, nothing would tell afterwards that the key's index was away meanwhile.
  if (identityIsFull) return shape.key.length === 0 || shape.keyConstraint !== null;
  const sentKey = shape.columns.filter((_, index) => columns[index]?.isKey).map(({ attnum }) => attnum);
  // With no key, a change that carries only some columns is refused where it arrives.
  return shape.key.every((attnum) => sentKey.includes(attnum));
}

/**
 * The shape that a table had when the stream described it, which lies between the stored one and the catalog's; or
 * undefined where that cannot be proved. A Relation message has names but no attnums, and the catalog may be several
 * steps further on. The way from `stored` to `current` must be one that keeps the rows.
 */
export function shapeInStream(relation: Relation, stored: TableShape, current: TableShape): TableShape | undefined {
  const { added, dropped, kept } = diffColumns(stored, current);
  const columns = relation.columns.flatMap((sent) => findColumn(sent, stored, current) ?? []);
  const attnums = columns.map(({ attnum }) => attnum);
  const inOrder = attnums.every((attnum, index) => attnum > (attnums[index - 1] ?? 0));
  if (!inOrder || !kept.every(({ is }) => attnums.includes(is.attnum))) return undefined;

  // What looks like an added column could be another that bore its name for a while and has since been dropped.
  const arrived = added.filter(({ attnum }) => attnums.includes(attnum));
  const lastAttnum = Math.max(stored.lastAttnum, ...attnums);
  const someCameAndWent = lastAttnum - stored.lastAttnum > arrived.length;
  const couldBeRenamed = dropped.some(
    (gone) => !attnums.includes(gone.attnum) && arrived.some((column) => holdsSameValues(column, gone)),
  );
  if (someCameAndWent || couldBeRenamed) return undefined;

  // Widening a key column makes its constraint anew, so the two go together.
  const sent = { ...stored, columns, lastAttnum, leaves: current.leaves };
  const { keyConstraint } = widensKey(stored, sent) && !widensKey(sent, current) ? current : stored;
  const shape = { ...sent, keyConstraint, keyIsIdentity: stored.keyIsIdentity && hasKeyAsIdentity(relation, sent) };
  return describesShape(relation, shape) ? shape : undefined;
}

/**
 * Whether rows that seemed to fit `stored` may have had another column in place of one that `next` drops. A newer column
 * can take a dropped one's name and later be renamed or dropped itself, and the stream describes both tables alike.
 */
export function mayHideAnotherColumn(stored: TableShape, next: TableShape, current: TableShape): boolean {
  const { added, dropped } = diffColumns(stored, next);
  if (dropped.length === 0) return false;
  const stillThere = current.columns.filter(({ attnum }) => attnum > stored.lastAttnum);
  if (current.lastAttnum - stored.lastAttnum > stillThere.length) return true;
  // A new column comes last, and the table's types as a whole would have to be the same as before.
  const isTypeAdded = (old: ColumnShape): boolean => added.some((column) => holdsSameValues(column, old));
  return dropped.some(isTypeAdded) && stored.columns.slice(-1).some(isTypeAdded);
}

/**
 * A new column whose type may have been altered since the transaction `xid` sent values of it. There is no earlier
 * reading of that type to compare with. A plain enum's rows are checked for their labels, so it takes two changes.
 */
export function findRevisedColumn(stored: TableShape, next: TableShape, xid: number): ColumnShape | undefined {
  return diffColumns(stored, next).added.find(({ typeRevisions = [], isEnum }) => {
    const since = typeRevisions.filter((revision) => revision === xid || isLaterXid(revision, xid));
    return since.length >= (isEnum ? 2 : 1);
  });
}

/**
 * The shape without the enum labels that are new to it and younger than the transaction `xid`. If that transaction sent
 * such a label's text, it meant another label, which has since been renamed.
 */
export function withoutLaterLabels(stored: TableShape, next: TableShape, xid: number): TableShape {
  const old = new Map(stored.columns.map((column) => [column.attnum, column]));
  const columns = next.columns.map((column) => {
    const known = new Set(old.get(column.attnum)?.typeParts ?? column.typeParts);
    const { typeParts, typePartVersions = [] } = column;
    const isKept = (_: unknown, index: number): boolean =>
      known.has(typeParts[index] ?? '') || !isLaterXid(typePartVersions[index] ?? xid, xid);
    // That takes two such labels. One alone was merely added while the transaction was open.
    if (typeParts.length - typeParts.filter(isKept).length < 2) return column;
    return { ...column, typeParts: typeParts.filter(isKept), typePartVersions: typePartVersions.filter(isKept) };
  });
  return { ...next, columns };
}
