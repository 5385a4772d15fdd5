import { setTimeout as sleep } from 'node:timers/promises';
import { DiagnosedError } from '@/lib/model/failure';
import type { Lsn } from '@/lib/model/lsn';
import { closeConnection } from '@/lib/postgres/connection/connection';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import type { NewSlot } from '@/lib/postgres/replication/commands';
import type { DestinationSnapshot } from '../contract/comparing';
import type { TableRecord } from '../contract/records';
import type { Session } from '../session-context';
import { StreamEnded, type ChangeStream } from '../stream/change-stream';
import { createSlotVisibly } from '../sync/create-slot';
import type { MainStream } from '../sync/main-stream';

const LONGEST_PAUSE_MS = 3000;
const MOST_ATTEMPTS = 5;

/** A snapshot of each side, taken at the same position in the WAL. */
export interface MeetingPoint {
  lsn: Lsn;
  sourceSnapshot: string;
  destination: DestinationSnapshot;
  /** By OID, the tables that stood exactly there. */
  records: Map<number, TableRecord>;
  close(): void;
}

type Meeting = Pick<MeetingPoint, 'destination' | 'records'>;

function meetAt(
  session: Session,
  stream: ChangeStream,
  { consistentLsn }: NewSlot,
  signal: AbortSignal,
): Promise<Meeting> {
  const work = async (): Promise<Meeting> => {
    const level = stream.routes.entries.filter(
      ({ table, fromLsn }) => fromLsn <= stream.position && table.awaitsRowsUntilLsn <= consistentLsn,
    );
    const records = new Map(level.map(({ table, record }) => [table.oid, record]));
    // Nothing is written here, so a failure need not end the stream as a commit in doubt would.
    const destination = await session.destination.openSnapshot(signal).catch((error: unknown) => {
      throw new DiagnosedError(diagnose(error, 'destination').details);
    });
    return { records, destination };
  };
  return stream.hold(consistentLsn, work, signal);
}

/** Undefined if the stream had to go on before the slot's position was known, and so may have passed it. */
async function tryToMeet(session: Session, main: MainStream, signal: AbortSignal): Promise<MeetingPoint | undefined> {
  const exporter = await session.source.connectForReplication(signal);
  const lease = session.slotLeases.take();
  const release = (): void => {
    closeConnection(exporter.client);
    lease.release();
  };
  try {
    const { creating, meeting } = await main.hold(async (stream) => {
      const creating = createSlotVisibly(session, exporter, lease.slot, { temporary: true });
      const slot = await Promise.race([creating, sleep(LONGEST_PAUSE_MS, undefined, { ref: false })]);
      return { creating, meeting: slot && meetAt(session, stream, slot, signal) };
    });
    // When it is late, waiting it out means that the next attempt finds the blocking transaction gone.
    const [slot, met] = await Promise.all([creating, meeting]);
    if (met) {
      const close = (): void => {
        met.destination.close();
        release();
      };
      return { lsn: slot.consistentLsn, sourceSnapshot: slot.snapshot, ...met, close };
    }
  } catch (error) {
    if (!(error instanceof StreamEnded)) {
      release();
      throw error;
    }
  }
  release();
  return undefined;
}

/** Holds the stream while a slot is made, lets it run up to that slot's position, and opens the destination there. */
export async function reachMeetingPoint(
  session: Session,
  main: MainStream,
  signal: AbortSignal,
): Promise<MeetingPoint> {
  for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    const point = await tryToMeet(session, main, signal);
    if (point) return point;
  }
  throw new DiagnosedError({
    code: 'held_by_transaction',
    summary:
      'Long writing transactions on the source left no moment at which to take a snapshot without delaying replication.',
    hint: 'Verify again when the source is quieter.',
  });
}
