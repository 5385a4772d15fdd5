// Postgres sends nothing for a table while it is unlogged, and SET LOGGED leaves it with a new file. So do TRUNCATE, VACUUM
// FULL and CLUSTER, which are harmless. A TOAST table tells them apart, and this file is for the tables that have none.
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { FileOrigin } from '@/lib/postgres/catalog/file-origin';
import type { CatalogReading } from './catalog-watcher';

/** A reading may show an earlier TRUNCATE's file than the last, if more followed while it was being taken. */
const KEPT_TRUNCATIONS = 16;

export function hasDoubtfulFile(before: TableShape, after: TableShape): boolean {
  const canBeUnlogged = before.toastOid !== null && after.toastOid !== null;
  return before.fileNode !== after.fileNode && canBeUnlogged && (before.toastOid === 0 || after.toastOid === 0);
}

/** SET LOGGED writes every row anew under its own transaction's ID, whereas VACUUM FULL and CLUSTER keep the rows' IDs. */
function hasOlderRow({ rowXids, nextXid }: FileOrigin, horizonXid: number): boolean {
  // A row's ID has only 32 bits, so an older one is any that lies outside those given out since.
  return rowXids.some((xid) => (xid - horizonXid) >>> 0 > nextXid - horizonXid);
}

/**
 * Why the table may have been unlogged since its stored shape, unless its new file is proved harmless. The stream has to
 * have reached `reading`, and `followed` is the reading that the table was compared with before that.
 */
export function whyFileIsDoubted(
  stored: TableShape,
  current: TableShape,
  reading: CatalogReading,
  followed: CatalogReading | undefined,
): string | undefined {
  if (!hasDoubtfulFile(stored, current)) return undefined;
  const origin = reading.fileOrigins.get(stored.oid);
  const { truncatedBy = [], horizonXid: storedHorizonXid } = stored.fileHistory ?? {};
  const wasSeenSince = followed?.tables.get(stored.oid)?.fileNode === stored.fileNode;
  const horizonXid = wasSeenSince ? followed.horizonXid : storedHorizonXid;
  if (origin && horizonXid !== undefined && hasOlderRow(origin, horizonXid)) return undefined;
  // A TRUNCATE that is not published leaves no word in the stream, and the destination is meant to keep the rows.
  const isTruncated = !current.publishes.truncates || origin?.madeBy.some((xid) => truncatedBy.includes(xid));
  if (origin?.isFromTruncate || (isTruncated && !origin?.hasRewrittenRows)) return undefined;
  return 'It was rewritten in a way that can hide changes, as by SET UNLOGGED and SET LOGGED.';
}

/** The shape to store for a reading. It keeps its horizon along with its file, so that not every reading has to be written. */
export function withFileHistory(stored: TableShape, current: TableShape): TableShape {
  const [was, is] = [stored.fileHistory, current.fileHistory];
  if (!was || !is) return current;
  return { ...current, fileHistory: stored.fileNode === current.fileNode ? was : { ...was, ...is } };
}

/** The shape that remembers a streamed TRUNCATE, or undefined if it has no need to. */
export function withTruncation(shape: TableShape, xid: number): TableShape | undefined {
  if (!shape.fileHistory) return undefined;
  const { horizonXid, truncatedBy = [] } = shape.fileHistory;
  return { ...shape, fileHistory: { horizonXid, truncatedBy: [...truncatedBy, xid].slice(-KEPT_TRUNCATIONS) } };
}
