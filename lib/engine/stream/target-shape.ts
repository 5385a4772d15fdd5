import { isResumable, type TableShape } from '@/lib/model/tables/table-shape';
import type { TargetShape } from '../contract/changes';
import { hasStaging, type TableRecord } from '../contract/records';

/** Writers keep their prepared statements for as long as they are given the same object. */
const whileLoading = new WeakMap<TableShape, TargetShape>();

/**
 * The shape to write a table under. During a copy or a repair, rows that were read after the stream's position are
 * there already, so an insert may find its key taken.
 */
export function targetShape(record: TableRecord, shape = record.shape): TargetShape {
  if (!record.load) return shape;
  const isStaging = hasStaging(record);
  let target = whileLoading.get(shape);
  if (target?.isStaging !== isStaging) {
    target = { ...shape, isStaging, insertsMayCollide: shape.insertsMayCollide || isResumable(shape) };
    whileLoading.set(shape, target);
  }
  return target;
}
