import type { ColumnShape, TableShape } from '@/lib/model/table-shape';
import type { Relation, RelationColumn } from '@/lib/postgres/protocol/pgoutput';
import { diffColumns, holdsSameValues } from './plan-change';

function isSameColumn(sent: RelationColumn, column: ColumnShape | undefined): boolean {
  return sent.name === column?.name && sent.typeOid === column.typeOid && sent.typeModifier === column.typeModifier;
}

/** Whether rows sent under this Relation message can be written to a table of this shape. */
export function describesShape({ columns, identityIsFull }: Relation, shape: TableShape): boolean {
  if (columns.length !== shape.columns.length) return false;
  if (!columns.every((sent, index) => isSameColumn(sent, shape.columns[index]))) return false;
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
  const columns = relation.columns.flatMap(
    (sent) => [...current.columns, ...stored.columns].find((column) => isSameColumn(sent, column)) ?? [],
  );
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
  const isKeyCurrent = kept.every(({ is }) => !stored.key.includes(is.attnum) || columns.includes(is));
  const { keyConstraint } = isKeyCurrent ? current : stored;
  const shape = { ...stored, columns, lastAttnum, leaves: current.leaves, keyConstraint };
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
