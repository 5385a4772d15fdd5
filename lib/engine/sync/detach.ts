import { formatLsn, maxLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import { copySlot } from '@/lib/postgres/replication/slots';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import { failpoint } from '../contract/failpoint';
import type { TablePlace } from '../contract/records';
import type { Session } from '../session-context';
import { moveTables, stale } from '../tables/move-tables';
import type { SyncedTable } from '../tables/synced-table';
import { reserveSlotName } from './create-slot';

/** Of the slots that are only keeping tables' places, those that have all the WAL from `position` on. */
function shareableSlots({ tables, busySlots }: Session, position: Lsn): string[] {
  const slots = tables.all.flatMap(({ place }) =>
    place?.kind === 'slot' && !busySlots.has(place.slot) && parseLsn(place.position) <= position ? [place.slot] : [],
  );
  return [...new Set(slots)];
}

/** A slot that holds the WAL from `position` on, marked busy; undefined if none can be had. */
async function slotFrom(session: Session, position: Lsn): Promise<string | undefined> {
  const { assignment, source, busySlots } = session;
  // When many tables fail together, a slot for each would use up the source's.
  if (shareableSlots(session, position).length < assignment.settings.tableSyncWorkers) {
    const name = reserveSlotName(session);
    try {
      await source.control.use((client) => copySlot(client, mainSlotName(assignment.pipelineId), name));
      return name;
    } catch (error) {
      busySlots.delete(name);
      if (errorCode(error) !== SQLSTATE.configurationLimitExceeded) throw error;
    }
  }
  const shared = shareableSlots(session, position).at(-1);
  if (shared !== undefined) busySlots.add(shared);
  return shared;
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
  const slot = await slotFrom(session, position);
  failpoint('slot-copied');
  const placeOf = ({ place }: SyncedTable): TablePlace => {
    if (slot === undefined) return stale({ reason: 'No slot was free to keep its place.', bySchemaChange: false });
    const own = place?.kind === 'main' ? parseLsn(place.position) : 0n;
    return { kind: 'slot', slot, position: formatLsn(maxLsn(position, own)) };
  };
  try {
    await moveTables(
      session,
      tables.map((table) => [table, placeOf(table)]),
    );
    failpoint('detach-stored');
    onDetached();
  } finally {
    if (slot !== undefined) session.busySlots.delete(slot);
    session.reschedule();
  }
}
