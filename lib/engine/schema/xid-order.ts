/** Transaction IDs wrap around, and one that seems further ahead than this is from long ago. */
const MOST_XIDS_AHEAD = 2 ** 28;

/** Whether a transaction took its ID after another did. */
export function isLaterXid(xid: number, than: number): boolean {
  return xid !== than && (xid - than) >>> 0 < MOST_XIDS_AHEAD;
}
