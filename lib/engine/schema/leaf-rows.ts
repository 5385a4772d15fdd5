// What it means for a partitioned table when a row comes from one of its leaves.
import { isKeyPerPartition, type LeafShape, type TableShape } from '@/lib/model/table-shape';
import { AWAITS_ITS_ROWS } from './plan-change';

/** A table that is truncated by the transaction that made it keeps its file, so nothing tells of it afterwards. */
export function mayBeEmptiedUnseen(shape: TableShape, leaf: LeafShape, xid: number): boolean {
  const isMadeBy = leaf.fileNode !== AWAITS_ITS_ROWS && leaf.attachment.endsWith(` ${xid.toString()}`);
  return isMadeBy && shape.publishes.truncates && !shape.omitsOperations;
}

/** The shape with a leaf that the transaction `xid` has written to, or why only a copy will do. */
export function withLeaf(shape: TableShape, leaf: LeafShape, xid: number): TableShape | string {
  const leaves = shape.leaves ?? [];
  const known = leaves.find(({ oid }) => oid === leaf.oid);
  const cameWithRows = !known && !leaf.bornEmpty;
  if (cameWithRows && isKeyPerPartition(shape))
    return 'A partition was attached whose rows may share keys with others.';
  const noted = known ?? leaf;
  const isUnsure = cameWithRows || mayBeEmptiedUnseen(shape, noted, xid);
  const others = leaves.filter((one) => one !== known);
  const all = [...others, isUnsure ? { ...noted, fileNode: AWAITS_ITS_ROWS } : noted];
  return { ...shape, leaves: all.sort((a, b) => a.oid - b.oid) };
}
