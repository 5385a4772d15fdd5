// What it means for a partitioned table when a row comes from one of its leaves.
import { isKeyPerPartition, keyColumns, type LeafShape, type TableShape } from '@/lib/model/tables/table-shape';
import type { Relation } from '@/lib/postgres/protocol/pgoutput';
import { AWAITS_ITS_ROWS } from './plan-change';
import { publishesRemovals } from './publication-changes';
import { isLaterXid } from './xid-order';

/** A savepoint takes an ID after its transaction's own, and others may have taken this many in between. */
const MOST_XIDS_BEFORE_SAVEPOINT = 1_000_000;

export const attachedBy = ({ attachment }: LeafShape): number => Number(attachment.split(' ').at(-1));

/**
 * Postgres sends no TRUNCATE for a partition that is published through its root, and Tailrace tells one by the
 * partition's new file. But a table that is truncated by the transaction that made it keeps its file. Such a partition
 * is therefore copied again, to be safe, or has its rows looked at if it has no bounds to copy it by. The stream does not
 * name a transaction's savepoints, so a partition with a somewhat later ID may be that transaction's too.
 */
export function mayBeEmptiedUnseen(shape: TableShape, leaf: LeafShape, xid: number): boolean {
  const isMadeBy = leaf.fileNode !== AWAITS_ITS_ROWS && (attachedBy(leaf) - xid) >>> 0 < MOST_XIDS_BEFORE_SAVEPOINT;
  return isMadeBy && shape.publishes.truncates && !shape.omitsOperations;
}

/** The shape with a leaf that the transaction `xid` has written to. */
export function withLeaf(shape: TableShape, leaf: LeafShape, xid: number): TableShape {
  const leaves = shape.leaves ?? [];
  const known = leaves.find(({ oid }) => oid === leaf.oid);
  const isAttachedSince = !leaf.bornEmpty && isLaterXid(attachedBy(leaf), xid);
  const noted = known ?? (isAttachedSince ? { ...leaf, hasStrayRows: true } : leaf);
  // Another partition's stray rows may lie within its bounds.
  const isTainted = !leaf.bornEmpty || leaves.some(({ hasStrayRows }) => hasStrayRows);
  const isUnsure = (!known && isTainted) || (noted.bounds !== null && mayBeEmptiedUnseen(shape, noted, xid));
  const others = leaves.filter((one) => one !== known);
  const all = [...others, isUnsure ? { ...noted, fileNode: AWAITS_ITS_ROWS } : noted];
  return { ...shape, leaves: all.sort((a, b) => a.oid - b.oid) };
}

/** The shape with a leaf marked that was sent rows and is no longer attached as it was; undefined if it needs no mark. */
export function withStrayRows(shape: TableShape, current: TableShape, leafOid: number): TableShape | undefined {
  const [was, is] = [shape, current].map(({ leaves }) => leaves?.find(({ oid }) => oid === leafOid));
  if (!was || was.hasStrayRows || was.attachment === is?.attachment) return undefined;
  return {
    ...shape,
    leaves: shape.leaves?.map((leaf) => (leaf === was ? { ...was, hasStrayRows: true } : leaf)) ?? null,
  };
}

/**
 * Whether the old rows that a partition sends, as it is described, are enough to find them by. They go out under the
 * root's name, with NULL for each column outside the partition's replica identity, and nothing in them shows that.
 */
export function identifiesRows(leaf: Relation, shape: TableShape): boolean {
  const sent = leaf.columns.filter(({ isKey }) => isKey).map(({ name }) => name);
  // With no identity at all, Postgres refuses updates and deletes.
  if (leaf.identityIsFull || sent.length === 0 || !publishesRemovals(shape)) return true;
  return shape.key.length > 0 && keyColumns(shape).every(({ name }) => sent.includes(name));
}

/** Whether a leaf came with rows that the stream never sent, and that have yet to be copied. */
export function awaitsRows({ leaves }: TableShape): boolean {
  return (leaves ?? []).some(({ fileNode, bornEmpty }) => fileNode === AWAITS_ITS_ROWS && !bornEmpty);
}

/** Whether an update or delete could be meant for a row that is yet to be copied, and hit another with its key. */
export function mayMistakeRows(shape: TableShape): boolean {
  return isKeyPerPartition(shape) && awaitsRows(shape);
}
