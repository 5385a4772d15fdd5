import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { maxLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName, slotPrefix } from '@/lib/model/pipelines/slot-names';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { identifySystem, readTimelineForks, type SystemIdentity } from '@/lib/postgres/replication/commands';
import { dropSlotsWithPrefix, readSlotsWithPrefix, releaseSlot } from '@/lib/postgres/replication/slots';
import { failpoint } from './contract/failpoint';
import { withPlace, type StoredState, type StreamRecord, type TableRecord } from './contract/records';
import { hasOtherHistory } from './main-slot-history';
import type { Session } from './session-context';
import { createSlotVisibly } from './sync/create-slot';
import { stale } from './tables/lifecycle';
import { recreated, recreatedElsewhere } from './tables/requests';

type StoredStream = NonNullable<StoredState['stream']>;

export interface StartingPoint {
  checkpoint: Lsn;
  stream: StreamRecord;
  records: TableRecord[];
}

/** Why the slot cannot supply everything after the checkpoint, if it cannot. Postgres itself would skip the gap. */
async function findGap(
  session: Session,
  client: pg.Client,
  system: SystemIdentity,
  stream: StoredStream,
  isReadable: boolean,
): Promise<string | undefined> {
  if (system.systemIdentifier !== stream.systemIdentifier)
    return 'The source is another server than the one that was being read.';
  const furthest = session.destination.stored.tables.reduce(
    (lsn, { place }) => ('position' in place ? maxLsn(lsn, parseLsn(place.position)) : lsn),
    stream.checkpoint,
  );
  const sharedUpTo =
    system.timeline === stream.timeline
      ? system.flushedLsn
      : (await readTimelineForks(client, system.timeline)).get(stream.timeline);
  if (sharedUpTo === undefined || furthest > sharedUpTo) {
    return 'The destination has changes that the source no longer has, as after a restore or a failover.';
  }
  const name = mainSlotName(session.assignment.pipelineId);
  const [slot] = await session.source.control.use(async (control) => {
    await releaseSlot(control, name);
    return readSlotsWithPrefix(control, name);
  });
  if (!slot) return 'It no longer exists on the source.';
  if (!slot.usable) return slot.invalidation ?? 'Another slot has taken its name.';
  // Only what is stored is ever confirmed, so a slot cannot get ahead by itself.
  if (slot.confirmedLsn > stream.checkpoint) {
    return 'It is ahead of the destination: someone replaced or advanced it, or the destination was restored from a backup.';
  }
  if (isReadable && (await hasOtherHistory(session, name, slot.confirmedLsn, stream))) {
    return 'The source has gone back in time, as when it is put back from a snapshot, so the destination may have changes that it no longer has.';
  }
  return undefined;
}

/** The records to start over with, or undefined if the slot can go on. Throws where that is the operator's decision. */
function planFreshStart(
  session: Session,
  stream: StoredStream,
  system: SystemIdentity,
  gap: string | undefined,
  isReadable: boolean,
): TableRecord[] | undefined {
  const { assignment, destination, log } = session;
  if (gap !== undefined) {
    const isSameServer = system.systemIdentifier === stream.systemIdentifier;
    if (assignment.settings.invalidatedSlotBehavior === 'block' && assignment.slotGeneration <= stream.slotGeneration) {
      throw new DiagnosedError({
        code: 'slot_lost',
        summary: `The replication slot is lost. ${gap}`,
        hint: `Recreate the slot, which ${isSameServer ? 'repairs' : 'copies'} every table; a paused one waits until it is resumed. Until then nothing is changed.`,
        permanent: true,
      });
    }
    const text = `Recreating the lost slot; every table is ${isSameServer ? 'repaired' : 'copied'}. ${gap}`;
    log.note({ level: 'warning', code: 'slot_recreated', text, notable: true });
    const { tables } = destination.stored;
    return isSameServer ? tables.map(recreated) : recreatedElsewhere(tables, session.catalog.latest.tables.values());
  }
  if (isReadable) return undefined;
  const reason = 'The publication was replaced.';
  log.note({ level: 'warning', code: 'slot_recreated', text: `Making a new slot. ${reason}`, notable: true });
  return destination.stored.tables.map((record) => withPlace(record, stale({ reason, bySchemaChange: false })));
}

/**
 * Makes sure that the main slot continues from the destination's checkpoint, making both where there are none.
 * `unreadable` says that its stream last failed for want of the publication.
 */
export async function establishMainSlot(session: Session, unreadable: boolean): Promise<StartingPoint> {
  const { assignment, source, destination, catalog } = session;
  const { pipelineId, slotGeneration } = assignment;
  const connection = await source.connectForReplication();
  try {
    const system = await identifySystem(connection.client);
    const { systemIdentifier, timeline } = system;
    const current = { systemIdentifier, timeline, publicationOid: catalog.latest.publicationOid, slotGeneration };
    const { stream } = destination.stored;
    let records = destination.stored.tables;
    if (stream) {
      // A slot cannot read WAL that is older than its publication.
      const isReadable = current.publicationOid === stream.publicationOid && !unreadable;
      const gap = await findGap(session, connection.client, system, stream, isReadable);
      const afresh = planFreshStart(session, stream, system, gap, isReadable);
      if (!afresh) {
        if (timeline !== stream.timeline || slotGeneration !== stream.slotGeneration)
          await destination.saveStream({ ...current, lastCommit: stream.lastCommit });
        return { checkpoint: stream.checkpoint, stream: current, records };
      }
      records = afresh;
      // First, so that a crash from here on finds no checkpoint and simply makes the slot again.
      await destination.reset({ stream: null, tables: records });
    }
    await source.control.use((client) => dropSlotsWithPrefix(client, slotPrefix(pipelineId)));
    const { consistentLsn: checkpoint } = await createSlotVisibly(session, connection, mainSlotName(pipelineId));
    failpoint('main-slot-created');
    await destination.reset({ stream: { ...current, checkpoint, lastCommit: null }, tables: records });
    return { checkpoint, stream: current, records };
  } finally {
    closeConnection(connection.client);
  }
}
