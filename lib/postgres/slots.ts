import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { parseLsn, type Lsn } from '@/lib/model/lsn';
import { errorCode } from './diagnose';
import { onlyRow } from './only-row';
import { SQLSTATE } from './sqlstate';

const RELEASE_ATTEMPTS = 100;
const RELEASE_POLL_MS = 50;

export interface SlotPosition {
  name: string;
  /** False when invalidated, still being made, or not a pgoutput slot of this database. */
  usable: boolean;
  confirmedLsn: Lsn;
  retainedBytes: number;
}

export async function readCurrentLsn(client: pg.Client): Promise<Lsn> {
  return parseLsn(onlyRow(await client.query<{ lsn: string }>('select pg_current_wal_lsn() as lsn')).lsn);
}

export async function readSlotsWithPrefix(client: pg.Client, prefix: string): Promise<SlotPosition[]> {
  const { rows } = await client.query<Omit<SlotPosition, 'confirmedLsn'> & { confirmed: string }>(
    `select slot_name as name, coalesce(confirmed_flush_lsn, '0/0') as confirmed,
       coalesce(wal_status <> 'lost' and confirmed_flush_lsn is not null and to_jsonb(s) ->> 'invalidation_reason' is null
         and plugin = 'pgoutput' and database = current_database(), false) as usable,
       coalesce(pg_current_wal_lsn() - restart_lsn, 0)::float8 as "retainedBytes"
     from pg_replication_slots s where starts_with(slot_name, $1)`,
    [prefix],
  );
  return rows.map(({ confirmed, ...slot }) => ({ ...slot, confirmedLsn: parseLsn(confirmed) }));
}

/** Ends whatever process holds the slot, and waits until it has let go. */
export async function releaseSlot(client: pg.Client, name: string): Promise<void> {
  for (let attempt = 0; attempt < RELEASE_ATTEMPTS; attempt++) {
    const { rowCount } = await client.query(
      'select pg_terminate_backend(active_pid) from pg_replication_slots where slot_name = $1 and active',
      [name],
    );
    if (rowCount === 0) return;
    await sleep(attempt === 0 ? 5 : RELEASE_POLL_MS);
  }
}

/** Does nothing if the slot is gone already. */
export async function dropSlot(client: pg.Client, name: string): Promise<void> {
  // Asking first keeps errors out of the source's log.
  const drop = (): Promise<unknown> =>
    client.query('select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name = $1', [name]);
  for (let attempt = 1; ; attempt++) {
    await releaseSlot(client, name);
    try {
      await drop();
      return;
    } catch (error) {
      if (errorCode(error) === SQLSTATE.undefinedObject) return;
      if (errorCode(error) !== SQLSTATE.objectInUse || attempt === 3) throw error;
    }
  }
}

/** For a slot that is someone else's. It ends no process, so Postgres itself refuses if a consumer has just connected. */
export async function dropIdleSlot(
  client: pg.Client,
  name: string,
): Promise<'dropped' | 'missing' | 'in_use' | 'not_allowed'> {
  try {
    // As text, because a name that is too long would be cut to that of another slot.
    const { rowCount } = await client.query(
      'select pg_drop_replication_slot(slot_name) from pg_replication_slots where slot_name::text = $1::text',
      [name],
    );
    return rowCount === 0 ? 'missing' : 'dropped';
  } catch (error) {
    if (errorCode(error) === SQLSTATE.undefinedObject) return 'missing';
    if (errorCode(error) === SQLSTATE.objectInUse) return 'in_use';
    if (errorCode(error) === SQLSTATE.insufficientPrivilege) return 'not_allowed';
    throw error;
  }
}

export async function dropSlotsWithPrefix(client: pg.Client, prefix: string): Promise<void> {
  const { rows } = await client.query<{ name: string }>(
    'select slot_name as name from pg_replication_slots where starts_with(slot_name, $1)',
    [prefix],
  );
  for (const { name } of rows) await dropSlot(client, name);
}

/** The copy starts at the original's confirmed position. The original may be in use. */
export async function copySlot(client: pg.Client, from: string, to: string): Promise<void> {
  await client.query('select pg_copy_logical_replication_slot($1, $2, false)', [from, to]);
}
