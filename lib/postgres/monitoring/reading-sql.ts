import type { RecoveryReading } from '@/lib/model/monitoring/slot-metrics';
import { AWAITED_SLOTS_SQL, INVALIDATION_SQL } from '../replication/slots';
import { IDLE_SLOT_LIMIT_SQL } from './idle-slot-limit';
import type { Figure } from './optional-figures';
import { positionSql } from './wal-usage';

const WATCHED_SETTINGS = [
  'wal_level',
  'max_replication_slots',
  'max_wal_senders',
  'max_slot_wal_keep_size',
  'idle_replication_slot_timeout',
  'wal_keep_size',
  'max_wal_size',
  'wal_sender_timeout',
  'logical_decoding_work_mem',
  'synchronous_standby_names',
  'synchronous_commit',
  'synchronized_standby_slots',
];

const SPILLED_BYTES = {
  sql: 'select json_object_agg(slot_name, spill_bytes) from pg_stat_replication_slots',
  type: 'json',
};

const ofStandby = (sql: string, type: string): Figure => ({
  sql: `case when pg_is_in_recovery() then ${sql} end`,
  type,
});

const RECOVERY: Record<keyof RecoveryReading, Figure> = {
  connected: ofStandby('exists (select from pg_stat_wal_receiver)', 'bool'),
  address: ofStandby(`(select sender_host || ':' || sender_port from pg_stat_wal_receiver)`, 'text'),
  receivedPosition: ofStandby(`pg_last_wal_receive_lsn() - '0/0'`, 'float8'),
  replayPaused: ofStandby('pg_is_wal_replay_paused()', 'bool'),
  lastReplayedCommitAt: ofStandby('pg_last_xact_replay_timestamp()', 'timestamptz'),
};

const TIMELINE = {
  sql: `case when not pg_is_in_recovery() then ('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int end`,
  type: 'int',
};

/** Through JSON, since the column exists only from Postgres 17 on. */
const slotsThatAre = (column: string): string =>
  `array(select slot_name from pg_replication_slots s where to_jsonb(s) ->> '${column}' = 'true')`;

/** Gives a `RoleReading`. `primary_conninfo` may hold a password, so it never leaves the server. */
const roleSql = (optional: (figure: Figure) => string): string => `(
  select json_build_object(
    'timeline', ${optional(TIMELINE)},
    'uptimeMs', extract(epoch from clock_timestamp() - pg_postmaster_start_time()) * 1000,
    'standbyName', coalesce(substring(conninfo from 'application_name *= *''?([^'' &]+)'),
      nullif(current_setting('cluster_name'), ''), 'walreceiver'),
    'primarySlotName', nullif(current_setting('primary_slot_name'), ''),
    'syncsSlots', current_setting('sync_replication_slots', true)::bool,
    'givesFeedback', current_setting('hot_standby_feedback')::bool,
    'namesDatabase', conninfo ~ 'dbname *=|^postgres(ql)?://[^/?]*/[^?]',
    'awaitedSlots', ${AWAITED_SLOTS_SQL},
    'failoverSlots', ${slotsThatAre('failover')}, 'syncedSlots', ${slotsThatAre('synced')})
  from (select (select setting from pg_settings where name = 'primary_conninfo') as conninfo) upstream)`;

/** Gives a `SourceReading` in one statement that takes no lock, needs no grant, and also runs on a standby. */
export const readingSql = (optional: (figure: Figure) => string): string => `
  with writers as (
    select pid, age(xid), json_build_object('pid', nullif(pid, 0), 'xid', xid::text, 'isIdle', is_idle,
        'isPipeline', application_name like 'tailrace % writer',
        'ageMs', extract(epoch from clock_timestamp() - began) * 1000) as writer
    from (
      select pid, backend_xid, state like 'idle%', xact_start, application_name
      from pg_stat_activity where backend_xid is not null
      -- As a blocker, a prepared transaction has the process ID 0.
      union all select 0, transaction, null, prepared, '' from pg_prepared_xacts
    ) open (pid, xid, is_idle, began, application_name)
  ), slots as (
    select coalesce(database = current_database(), true) as is_here, slot_name, json_build_object(
        'name', slot_name, 'active', active, 'walStatus', wal_status, 'invalidation', ${INVALIDATION_SQL},
        'safeWalBytes', safe_wal_size,
        'restartPosition', restart_lsn - '0/0',
        -- A physical slot's restart position is what its standby has flushed.
        'confirmedPosition', case slot_type when 'physical' then restart_lsn else confirmed_flush_lsn end - '0/0',
        'replyAgeMs', extract(epoch from clock_timestamp() - reply_time) * 1000,
        'kind', slot_type, 'plugin', plugin, 'database', database, 'temporary', temporary, 'pid', active_pid,
        'xminAge', age(s.xmin), 'catalogXminAge', age(s.catalog_xmin),
        'idleMs', extract(epoch from clock_timestamp() - (to_jsonb(s) ->> 'inactive_since')::timestamptz) * 1000,
        'spillBytes', ${optional(SPILLED_BYTES)} -> slot_name::text,
        'blocker', case when slot_type = 'logical' and confirmed_flush_lsn is null then (
          select writer from writers w where w.pid in (select unnest(pg_blocking_pids(active_pid))) order by age desc limit 1
        ) end) as slot
    from pg_replication_slots s left join pg_stat_replication on pid = active_pid
  ), senders as (
    select json_build_object(
        'pid', r.pid, 'applicationName', coalesce(r.application_name, ''), 'user', r.usename, 'address', host(r.client_addr),
        'isLogical', a.datid is not null, 'slotName', s.slot_name, 'state', r.state, 'syncState', sync_state,
        'startedAt', r.backend_start, 'replyAgeMs', extract(epoch from clock_timestamp() - reply_time) * 1000,
        'sentPosition', sent_lsn - '0/0', 'writePosition', write_lsn - '0/0',
        'flushPosition', flush_lsn - '0/0', 'replayPosition', replay_lsn - '0/0',
        'writeLagMs', extract(epoch from write_lag) * 1000, 'flushLagMs', extract(epoch from flush_lag) * 1000,
        'replayLagMs', extract(epoch from replay_lag) * 1000) as sender
    from pg_stat_replication r join pg_stat_activity a using (pid) left join pg_replication_slots s on active_pid = r.pid
  )
  select current_setting('server_version') as "serverVersion", current_setting('wal_level') as "walLevel",
    ${positionSql(optional)} as position,
    extract(epoch from pg_postmaster_start_time())::text as "serverKey",
    current_database() as database, current_user as role, pg_has_role('pg_read_all_stats', 'usage') as "canMonitor",
    (select coalesce(json_agg(slot order by slot_name), '[]') from slots where is_here) as slots,
    (select coalesce(json_agg(slot order by slot_name), '[]') from slots where not is_here) as "otherDatabaseSlots",
    (select coalesce(json_agg(sender), '[]') from senders) as senders,
    (select writer from writers order by age desc limit 1) as "oldestWriter",
    (select count(*)::int from pg_stat_activity where wait_event = 'SyncRep') as "waitingCommits",
    (select json_agg(json_build_object('name', name, 'value', current_setting(name), 'pendingRestart', pending_restart)
       order by place)
     from unnest('{${WATCHED_SETTINGS.join()}}'::text[]) with ordinality watched (name, place)
     join pg_settings using (name)) as settings,
    case when pg_is_in_recovery() then json_build_object(
      ${Object.entries(RECOVERY)
        .map(([name, figure]) => `'${name}', ${optional(figure)}`)
        .join()}) end as recovery,
    ${roleSql(optional)} as cluster,
    ${IDLE_SLOT_LIMIT_SQL} as "idleSlotLimit",
    exists (select from pg_subscription s join pg_database d on d.oid = s.subdbid where datname = current_database())
      or exists (select from pg_class c join pg_namespace n on n.oid = relnamespace
        where relname = 'replication_state' and nspname = 'etl') as "hasConsumerState"`;
