import type { TableShape } from '@/lib/model/tables/table-shape';
import { AWAITS_ITS_ROWS } from './plan-change';

/** The shape of a table whose rows in these partitions, or in all of them, have yet to be copied. */
export function withLeavesAwaited(shape: TableShape, oids?: Set<number>): TableShape {
  const leaves = shape.leaves?.map((leaf) =>
    (oids?.has(leaf.oid) ?? true) ? { ...leaf, fileNode: AWAITS_ITS_ROWS, bornEmpty: false } : leaf,
  );
  return { ...shape, leaves: leaves ?? null };
}

/**
 * The catalog's shape, with the partitions that the stored one awaits still marked so. While a table is copied partition
 * by partition, that lets a stream alter its columns, which it otherwise does only when no partition has changed.
 */
export function stillAwaiting(stored: TableShape, current: TableShape): TableShape {
  const awaited = (stored.leaves ?? []).filter(({ fileNode }) => fileNode === AWAITS_ITS_ROWS);
  return withLeavesAwaited(current, new Set(awaited.map(({ oid }) => oid)));
}
