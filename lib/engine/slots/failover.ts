// The main slot may survive a failover while single tables do not. `synchronized_standby_slots` keeps the main stream from
// getting ahead of the standby, but nothing holds back a query, or a slot that a copy has just made. So a table may have
// rows from commits that the new primary never got, and no later change would put those right.
import { DiagnosedError } from '@/lib/model/failure';
import { maxLsn, parseLsn, type Lsn } from '@/lib/model/lsn';
import { mainSlotName, slotPrefix } from '@/lib/model/pipelines/slot-names';
import type { ServerHistory } from '@/lib/model/sources/history';
import { listNames } from '@/lib/model/tables/table-list';
import { readAbsentStandbySlots, readSlotsWithPrefix, type SlotPosition } from '@/lib/postgres/replication/slots';
import type { Assignment } from '../contract/assignment';
import { withPlace, type StoredStream, type TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import { stale } from '../tables/lifecycle';

/**
 * A primary that was replaced, and has been started again, lacks all that was written since. Repairing from it would take
 * those rows out of the destination, so no standing policy does that. It is retried, as the right server may come back.
 */
export function refuseFormerPrimary(assignment: Assignment, stream: StoredStream, history: ServerHistory): void {
  const hasOtherHosts = (assignment.source.otherHosts ?? []).length > 0;
  if (!hasOtherHosts && assignment.slotGeneration > stream.slotGeneration) return;
  const cure = hasOtherHosts ? "make it the source's only host, and then recreate the slot" : 'recreate the slot';
  throw new DiagnosedError({
    code: hasOtherHosts ? 'source_former_primary' : 'slot_lost',
    summary: `The source is on timeline ${history.timeline}, but the destination was last fed from timeline ${stream.timeline}. It seems to be a former primary or an old backup, which lacks the commits made since.`,
    hint: `Shut that server down, and bring back the present primary; the pipeline then goes on by itself. If this one is to be the primary again, ${cure}, which undoes those commits in the destination.`,
  });
}

/**
 * Whether the slot has sat through a whole reign of another primary, as after a switchover and back. Nothing protected its
 * catalog rows there, and an older Postgres would decode with it all the same, wrongly or not at all.
 */
export function mayHaveDecayed(slot: SlotPosition, stream: StoredStream, { ends, timeline }: ServerHistory): boolean {
  return !slot.noticesConflicts && [...ends.keys()].some((one) => one > stream.timeline && one < timeline);
}

/** A promoted standby often inherits this setting. Reading the slot would then wait without a word. */
export async function refuseAbsentStandbys({ source }: Session): Promise<void> {
  const names = await source.control.use(readAbsentStandbySlots);
  if (names.length === 0) return;
  throw new DiagnosedError({
    code: 'source_awaits_standby',
    summary: `The source sends no changes until a standby uses each slot in its synchronized_standby_slots. None is using ${listNames(names)}.`,
    hint: 'Bring that standby back, or take its slot out of the setting and reload. The pipeline then goes on by itself.',
  });
}

/** Whether the table's rows may show something from after `sharedLsn`. */
function hasSeenPast({ place, load, readAheadLsn = '0/0' }: TableRecord, sharedLsn: Lsn): boolean {
  // Nothing records when the pieces of an unfinished copy or repair were read.
  return (
    'position' in place && (load !== undefined || maxLsn(parseLsn(place.position), parseLsn(readAheadLsn)) > sharedLsn)
  );
}

/** Returns a test of whether a table may have seen something that this server does not have. */
async function doubtOf(
  { assignment, source }: Session,
  stream: StoredStream,
  history: ServerHistory,
  serverStartedAt: string,
): Promise<(record: TableRecord) => boolean> {
  const end = history.ends.get(stream.timeline) ?? 0n;
  if (history.timeline !== stream.timeline)
    return (record) => hasSeenPast(record, end) || ('position' in record.place && parseLsn(record.shapeLsn) > end);
  // Crash recovery keeps the server's start time, and still loses the commits that had not been flushed.
  const isPastEnd = (record: TableRecord): boolean => hasSeenPast({ ...record, load: undefined }, end);
  if (serverStartedAt === stream.serverStartedAt) return isPastEnd;
  // Two standbys of one primary get the same timeline number when each is promoted. So a slot that was synchronised may be
  // the other one's copy, and only the checkpoint has been shown to be in this server's history.
  const slots = await source.control.use((client) => readSlotsWithPrefix(client, slotPrefix(assignment.pipelineId)));
  const synced = new Set(slots.filter(({ isSynced }) => isSynced).map(({ name }) => name));
  return (record) =>
    synced.has(record.place.kind === 'slot' ? record.place.slot : mainSlotName(assignment.pipelineId))
      ? hasSeenPast(record, stream.checkpoint)
      : isPastEnd(record);
}

/** For a source that has all WAL up to the checkpoint: marks the tables stale that saw more, and returns all records. */
export async function followHistory(
  session: Session,
  stream: StoredStream,
  history: ServerHistory,
  serverStartedAt: string,
): Promise<TableRecord[]> {
  const { destination, log } = session;
  const isDoubtful = await doubtOf(session, stream, history, serverStartedAt);
  const reason = 'It may have rows that the source no longer has, as after a failover.';
  const records = destination.stored.tables.map((record) =>
    isDoubtful(record)
      ? withPlace({ ...record, readAheadLsn: undefined }, stale({ reason, bySchemaChange: false }))
      : record,
  );
  const marked = records.filter((record, index) => record !== destination.stored.tables[index]);
  if (marked.length > 0) await destination.saveTables(marked);
  if (history.timeline !== stream.timeline) {
    const text = `Another server has become the source's primary, on timeline ${history.timeline}. It has the slot, so replication goes on.`;
    log.note({ code: 'source_failed_over', text, notable: true });
  }
  for (const { shape } of marked)
    log.note({
      level: 'warning',
      code: 'copy_needed',
      text: `Needs ${destination.canCompare ? 'a repair' : 'a new copy'}. ${reason}`,
      table: shape,
      notable: true,
    });
  return records;
}
