// What it means for a partitioned table when a row comes from one of its leaves.
import { isKeyPerPartition, type LeafShape, type TableShape } from '@/lib/model/tables/table-shape';
import { AWAITS_ITS_ROWS } from './plan-change';

/**
 * Postgres sends no TRUNCATE for a partition that is published through its root, and Tailrace tells one by the
 * partition's new file. But a table that is truncated by the transaction that made it keeps its file. Such a
 * partition is therefore copied again, to be safe. That needs bounds which pick out its rows at the destination. Without
 * them, as under hash partitioning, each partition made on demand would cost a copy of the whole table, so it is trusted.
 */
export function mayBeEmptiedUnseen(shape: TableShape, leaf: LeafShape, xid: number): boolean {
  const isMadeBy = leaf.fileNode !== AWAITS_ITS_ROWS && leaf.attachment.endsWith(` ${xid.toString()}`);
  return isMadeBy && leaf.bounds !== null && shape.publishes.truncates && !shape.omitsOperations;
}

/** The shape with a leaf that the transaction `xid` has written to. */
export function withLeaf(shape: TableShape, leaf: LeafShape, xid: number): TableShape {
  const leaves = shape.leaves ?? [];
  const known = leaves.find(({ oid }) => oid === leaf.oid);
  const noted = known ?? leaf;
  const isUnsure = (!known && !leaf.bornEmpty) || mayBeEmptiedUnseen(shape, noted, xid);
  const others = leaves.filter((one) => one !== known);
  const all = [...others, isUnsure ? { ...noted, fileNode: AWAITS_ITS_ROWS } : noted];
  return { ...shape, leaves: all.sort((a, b) => a.oid - b.oid) };
}

/** Whether a leaf came with rows that the stream never sent, and that have yet to be copied. */
export function awaitsRows({ leaves }: TableShape): boolean {
  return (leaves ?? []).some(({ fileNode, bornEmpty }) => fileNode === AWAITS_ITS_ROWS && !bornEmpty);
}

/** Whether an update or delete could be meant for a row that is yet to be copied, and hit another with its key. */
export function mayMistakeRows(shape: TableShape): boolean {
  return isKeyPerPartition(shape) && awaitsRows(shape);
}
