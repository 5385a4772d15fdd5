import { errorCode } from '@/lib/postgres/connection/diagnose';
import type { WatchedConnection } from '@/lib/postgres/connection/silence-watch';
import { createSlot, type NewSlot } from '@/lib/postgres/replication/commands';
import { SQLSTATE } from '@/lib/postgres/sqlstate';
import type { Session } from '../session-context';

const NAME_BLOCKER_EVERY_MS = 5000;

/** Whether the source has no slot, WAL sender or connection to spare. */
export function isOutOfRoom(error: unknown): boolean {
  const code = errorCode(error);
  return code === SQLSTATE.configurationLimitExceeded || code === SQLSTATE.tooManyConnections;
}

async function nameBlockers({ source, log }: Session, backendPid: number): Promise<void> {
  const { rows } = await source.control.use((client) =>
    client.query<{ pid: number; began: Date | null }>(
      `select blocker as pid, xact_start as began from unnest(pg_blocking_pids($1)) blocker left join pg_stat_activity on pid = blocker`,
      [backendPid],
    ),
  );
  for (const { pid, began } of rows) {
    // Postgres gives zero for a prepared transaction.
    const who = pid === 0 ? 'a prepared transaction' : `the open transaction of process ${pid.toString()}`;
    log.note({
      level: 'warning',
      code: 'held_by_transaction',
      text: `Creating a slot is waiting for ${who} on the source${began ? `, begun at ${began.toISOString()}` : ''}.`,
      hint: 'It goes on by itself once that transaction commits or rolls back.',
    });
  }
}

/** Creates a slot, and names in the log any transaction that it has to wait for. */
export async function createSlotVisibly(
  session: Session,
  { client, backendPid }: WatchedConnection,
  name: string,
  options?: { temporary: boolean },
): Promise<NewSlot> {
  const timer = setInterval(() => void nameBlockers(session, backendPid).catch(() => undefined), NAME_BLOCKER_EVERY_MS);
  try {
    return await createSlot(client, name, options);
  } finally {
    clearInterval(timer);
  }
}
