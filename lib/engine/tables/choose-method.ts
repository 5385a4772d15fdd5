import { isDeepStrictEqual } from 'node:util';
import { isInInitialSync, type Settings } from '@/lib/model/pipelines/settings';
import { deliveredShape } from '@/lib/model/rules/delivered-shape';
import type { LoadMethod } from '@/lib/model/tables/load';
import { keyColumns, type TableShape } from '@/lib/model/tables/table-shape';
import type { TableSize } from '@/lib/postgres/catalog/table-sizes';
import { keyOrderOf } from '@/lib/postgres/replication/row-hashes';
import { hasStaging, NEVER_WRITTEN, type TableRecord } from '../contract/records';
import { diffColumns } from '../schema/plan-change';

/** No index has the order of a text key's bytes, so each range scans the table. Past this, a copy is the lighter load. */
const MOST_ROWS_WITH_TEXT_KEY = 20_000_000;

export function hasHugeTextKey(shape: TableShape, size: TableSize | undefined): boolean {
  return (
    (size?.rowsEstimated ?? 0) > MOST_ROWS_WITH_TEXT_KEY &&
    keyColumns(deliveredShape(shape)).slice(0, 1).map(keyOrderOf).includes('text')
  );
}

/** Whether plain DDL takes the stored table to the present shape, with most of its values still right. */
export function keepsRows(before: TableShape, after: TableShape): boolean {
  const [stored, shape] = [deliveredShape(before), deliveredShape(after)];
  const { added, kept } = diffColumns(stored, shape);
  const attnums = new Map(stored.columns.map(({ name, attnum }) => [name, attnum]));
  return (
    kept.length > 0 &&
    stored.key.join() === shape.key.join() &&
    kept.every(({ was, is }) => was.mask === is.mask && isDeepStrictEqual(was.type, is.type)) &&
    shape.columns.every(({ name, attnum }) => (attnums.get(name) ?? attnum) === attnum) &&
    added.every(({ attnum, generated }) => attnum > stored.lastAttnum && !generated)
  );
}

/** The shape of the table that people read, or undefined where the destination has none. */
export function readableShape(record: TableRecord | undefined): TableShape | undefined {
  if (hasStaging(record)) return record?.load?.previous;
  return record?.shapeLsn === NEVER_WRITTEN ? undefined : record?.shape;
}

/** How the table would get the source's rows anew. A repair is preferred, and falls back to a copy by itself. */
export function chooseMethod(
  { initialSync }: Pick<Settings, 'initialSync'>,
  record: TableRecord | undefined,
  shape: TableShape,
  size: TableSize | undefined,
): LoadMethod {
  const stored = readableShape(record);
  if (!record || !stored || record.startedEmpty || !isInInitialSync(initialSync, shape)) return 'copy';
  const { place, load } = record;
  if (load?.method === 'copy' || (place.kind === 'stale' && (place.needsCopy || place.request === 'copy')))
    return 'copy';
  // This is asked of every table for each report, so the columns of one that is streaming are not compared.
  return (place.kind === 'main' || keepsRows(stored, shape)) && !hasHugeTextKey(shape, size) ? 'repair' : 'copy';
}
