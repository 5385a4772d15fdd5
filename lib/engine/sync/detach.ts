import { formatLsn, maxLsn, minLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { failpoint } from '../contract/failpoint';
import type { TablePlace } from '../contract/records';
import type { Session } from '../session-context';
import type { SlotLease } from '../slots/leases';
import { heldSlots, type HeldSlot } from '../slots/held-slots';
import { isOutOfRoom, leaseCopyOf } from '../slots/room';
import { stale } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { moveTables } from './move-tables';

/** A table joins a slot that is no further back than this, as reading that much WAL again costs its retries little. */
const NEAR_BYTES = 64n * 1024n * 1024n;

/**
 * Leases a slot that holds the WAL from `position` on; undefined if none can be had. Tables that leave the main stream
 * at about the same time share one. A later one gets its own where there is room, and otherwise joins an older slot.
 */
async function slotFrom(session: Session, position: Lsn, hasFailed: boolean): Promise<SlotLease | undefined> {
  const { assignment, slotLeases } = session;
  // Newest first. A copy's slot is the last resort, as nothing else can read it until that copy ends.
  const joinable = (): HeldSlot | undefined => {
    const older = heldSlots(session).filter((held) => held.position <= position && !held.isLost);
    return older.find(({ isLoading }) => !isLoading) ?? older[0];
  };
  const nearest = joinable();
  const resting = nearest?.isLoading ? undefined : nearest;
  if (resting && position - resting.position <= NEAR_BYTES) return slotLeases.pin(resting.slot, position);
  const restraint = { leavingFree: hasFailed || nearest ? 1 : 0, mayExceedShare: !resting };
  const copy = await leaseCopyOf(session, mainSlotName(assignment.pipelineId), restraint).catch((error: unknown) => {
    if (!isOutOfRoom(error)) throw error;
    return undefined;
  });
  const shared = copy ? undefined : joinable();
  return shared ? slotLeases.pin(shared.slot, position) : copy;
}

/**
 * Takes tables off the main stream, which has applied everything before `position` and is held or closed. They keep
 * their place in the WAL with a table-sync slot. `onDetached` runs before anything else can pick them up. With
 * `onlyWithSlot`, nothing happens where no slot can be had. Returns whether one could.
 */
export async function detachTables(
  session: Session,
  tables: SyncedTable[],
  position: Lsn,
  { hasFailed, onlyWithSlot }: { hasFailed: boolean; onlyWithSlot?: boolean },
  onDetached: () => void,
): Promise<boolean> {
  // A table that was handed over a moment ago is ahead of the main stream, and needs no WAL from before its own position.
  const positionOf = ({ state }: SyncedTable): Lsn =>
    maxLsn(position, state.kind === 'streaming' ? state.position : 0n);
  const lease = await slotFrom(session, tables.map(positionOf).reduce(minLsn), hasFailed);
  if (!lease && onlyWithSlot) return false;
  failpoint('slot-copied');
  const placeOf = (table: SyncedTable): TablePlace =>
    lease
      ? { kind: 'slot', slot: lease.slot, position: formatLsn(positionOf(table)) }
      : stale({ reason: 'The source had no slot to spare to keep its place.', bySchemaChange: false });
  try {
    await moveTables(
      session,
      tables.map((table) => [table, placeOf(table)]),
    );
    failpoint('detach-stored');
    onDetached();
    return lease !== undefined;
  } finally {
    lease?.release();
    session.reschedule();
  }
}
