import type { Assignment, Pacing } from '../contract/assignment';
import type { Session } from '../session-context';
import type { SyncedTable } from '../tables/synced-table';

const MEGABYTE = 1024 * 1024;

const USUAL_PACING: Pacing = {
  wholeBytes: 16 * MEGABYTE,
  pieceBytes: 8 * MEGABYTE,
  commitEveryMs: 4000,
  rangeRows: 500_000,
};

export const pacingOf = ({ pacing }: Assignment): Pacing => ({ ...USUAL_PACING, ...pacing });

/** What the speed limit lets through in this time counts as small. */
const SMALL_WITHIN_MS = 2000;

/** Whether it would take too long to read under one snapshot. Such a table gets a job and a slot of its own. */
export function isLarge({ assignment, throttle }: Session, { figures, retries }: SyncedTable): boolean {
  const allowed = throttle.bytesIn(SMALL_WITHIN_MS);
  return retries.isSlowToRead || (figures.size?.bytes ?? 0) > Math.min(pacingOf(assignment).wholeBytes, allowed);
}

/** A piece holds a lock and a snapshot on the source, so each is sized to take about this long. */
const PIECE_MS = 700;
/** Small enough for a slow link, as nothing is known of the speed yet. */
export const firstPieceBytes = ({ throttle }: Session): number => Math.min(MEGABYTE / 4, throttle.bytesIn(PIECE_MS));

/** The size of the next piece, in whatever unit the last one was measured. */
export function nextPieceSize(size: number, tookMs: number, most: number): number {
  const factor = Math.min(Math.max(PIECE_MS / tookMs, 0.25), 4);
  return Math.max(Math.floor(Math.min(size * factor, most)), 1);
}
