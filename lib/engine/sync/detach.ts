import { formatLsn, maxLsn, minLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { copySlot } from '@/lib/postgres/replication/slots';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { failpoint } from '../contract/failpoint';
import type { TablePlace } from '../contract/records';
import type { Session } from '../session-context';
import type { SlotLease } from '../slot-leases';
import { stale } from '../tables/lifecycle';
import type { SyncedTable } from '../tables/synced-table';
import { moveTables } from './move-tables';

/** Of the slots that are only keeping tables' places, those that have all the WAL from `position` on. */
function shareableSlots({ tables, slotLeases }: Session, position: Lsn): string[] {
  const slots = tables.all.flatMap(({ state }) =>
    state.kind === 'detached' && !state.record.load && !slotLeases.has(state.slot) && state.position <= position
      ? [state.slot]
      : [],
  );
  return [...new Set(slots)];
}

/** Leases a slot that holds the WAL from `position` on; undefined if none can be had. */
async function slotFrom(session: Session, position: Lsn): Promise<SlotLease | undefined> {
  const { assignment, source, slotLeases } = session;
  // When many tables fail together, a slot for each would use up the source's.
  if (shareableSlots(session, position).length < assignment.settings.tableSyncWorkers) {
    const lease = slotLeases.take();
    try {
      await source.control.use((client) => copySlot(client, mainSlotName(assignment.pipelineId), lease.slot));
      return lease;
    } catch (error) {
      lease.release();
      if (errorCode(error) !== SQLSTATE.configurationLimitExceeded) throw error;
    }
  }
  const shared = shareableSlots(session, position).at(-1);
  return shared === undefined ? undefined : slotLeases.take(shared);
}

/**
 * Takes tables off the main stream, which has applied everything before `position` and is held or closed. They keep
 * their place in the WAL with a copy of its slot. `onDetached` runs before anything else can pick them up.
 */
export async function detachTables(
  session: Session,
  tables: SyncedTable[],
  position: Lsn,
  onDetached: () => void,
): Promise<void> {
  // A table that was handed over a moment ago is ahead of the main stream, and needs no WAL from before its own position.
  const positionOf = ({ state }: SyncedTable): Lsn =>
    maxLsn(position, state.kind === 'streaming' ? state.position : 0n);
  const lease = await slotFrom(session, tables.map(positionOf).reduce(minLsn));
  failpoint('slot-copied');
  const placeOf = (table: SyncedTable): TablePlace =>
    lease
      ? { kind: 'slot', slot: lease.slot, position: formatLsn(positionOf(table)) }
      : stale({ reason: 'No slot was free to keep its place.', bySchemaChange: false });
  try {
    await moveTables(
      session,
      tables.map((table) => [table, placeOf(table)]),
    );
    failpoint('detach-stored');
    onDetached();
  } finally {
    lease?.release();
    session.reschedule();
  }
}
