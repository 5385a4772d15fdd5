import type pg from 'pg';
import { onlyRow } from './only-row';

export interface WalUsage {
  position: number;
  /** Since the server's statistics were last reset. */
  written: { bytes: number; overMs: number } | null;
  /** By the slot that is furthest behind. */
  mostRetainedBytes: number;
}

const USAGE_SQL = `
  select (lsn - '0/0')::float8 as position,
    (select json_build_object('bytes', wal_bytes, 'overMs', extract(epoch from now() - stats_reset) * 1000)
     from pg_stat_wal where stats_reset is not null) as written,
    (select coalesce(max(lsn - restart_lsn), 0)::float8 from pg_replication_slots) as "mostRetainedBytes"
  from (select case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_lsn() end as lsn) current`;

export async function readWalUsage(client: pg.Client): Promise<WalUsage> {
  return onlyRow(await client.query<WalUsage>(USAGE_SQL));
}
