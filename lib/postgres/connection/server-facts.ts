import { TLSSocket } from 'node:tls';
import type pg from 'pg';
import type { IdleSlotLimit } from '@/lib/model/sources/idle-slot-limit';
import { IDLE_SLOT_LIMIT_SQL } from '../monitoring/idle-slot-limit';
import { onlyRow } from '../only-row';

export interface ServerFacts {
  identity: { systemIdentifier: string; database: string };
  role: string;
  serverVersion: string;
  versionNumber: number;
  encrypted: boolean;
  isStandby: boolean;
  walLevel: string;
  encoding: string;
  /** Counting as free those of the pipeline being edited. */
  freeSlots: number;
  freeSenders: number;
  slotNames: string[];
  maxSlots: number;
  maxSenders: number;
  synchronousStandbyNames: string;
  /** Null when unlimited. */
  retentionLimitBytes: number | null;
  idleSlotLimit: IdleSlotLimit | null;
}

const FACTS_SQL = `
  with own as (select slot_name, active_pid from pg_replication_slots where starts_with(slot_name, $1)),
  most as (select current_setting('max_replication_slots')::int as slots, current_setting('max_wal_senders')::int as senders)
  select json_build_object('systemIdentifier', system_identifier::text, 'database', current_database()) as identity,
    current_user as role, current_setting('server_version') as "serverVersion",
    current_setting('server_version_num')::int as "versionNumber",
    pg_is_in_recovery() as "isStandby", current_setting('wal_level') as "walLevel",
    current_setting('server_encoding') as encoding, most.slots as "maxSlots", most.senders as "maxSenders",
    (most.slots - (select count(*) from pg_replication_slots) + (select count(*) from own))::int as "freeSlots",
    (most.senders - (select count(*) from pg_stat_replication) + (select count(active_pid) from own))::int as "freeSenders",
    array(select slot_name::text from pg_replication_slots) as "slotNames",
    current_setting('synchronous_standby_names') as "synchronousStandbyNames",
    (select nullif(setting::float8, -1) * 1024 * 1024 from pg_settings where name = 'max_slot_wal_keep_size') as "retentionLimitBytes",
    ${IDLE_SLOT_LIMIT_SQL} as "idleSlotLimit"
  from pg_control_system(), most`;

export async function readServerFacts(client: pg.Client, ownSlotPrefix?: string): Promise<ServerFacts> {
  const facts = onlyRow(await client.query<Omit<ServerFacts, 'encrypted'>>(FACTS_SQL, [ownSlotPrefix]));
  // Behind a proxy, the server's own view is of another link than ours.
  return { ...facts, encrypted: client.connection.stream instanceof TLSSocket };
}

/** What tells a cluster, with its standbys, from every other. */
export async function readSystemIdentifier(client: pg.Client): Promise<string> {
  return onlyRow(await client.query<{ id: string }>('select system_identifier::text as id from pg_control_system()'))
    .id;
}
