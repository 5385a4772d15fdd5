// Makes a source database read-only for a cutover, and writable again.
import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import type { WriteCounts } from '@/lib/model/moves/cutover';
import { quoteLiteral, quoteName } from './identifiers';
import { onlyRow } from './only-row';

const POLL_MS = 3;
const THIS_DATABASE = '(select oid from pg_database where datname = current_database())';

/** Of the connection that freezes the source, so that `thawSource` can find it. */
export const freezerName = (pipelineId: string): string => `tailrace ${pipelineId} cutover`;

/** `setting` is the database's own `default_transaction_read_only`, or null for none. */
export function readOnlySql(database: string, setting: string | null): string {
  const action =
    setting === null
      ? 'reset default_transaction_read_only'
      : `set default_transaction_read_only = ${quoteLiteral(setting)}`;
  return `begin read write; alter database ${quoteName(database)} ${action}; commit;`;
}

export async function readOwnSetting(client: pg.Client): Promise<string | null> {
  const { rows } = await client.query<{ setting: string }>(
    `select split_part(entry, '=', 2) as setting from pg_db_role_setting, unnest(setconfig) entry
     where setdatabase = ${THIS_DATABASE} and setrole = 0 and starts_with(entry, 'default_transaction_read_only=')`,
  );
  return rows[0]?.setting ?? null;
}

/**
 * A session reads the database's settings once, as it starts, and holds a lock on the database from before that until it
 * shows in `pg_stat_activity`. Those are waited for, so that every session with the old setting can then be found there.
 */
async function setReadOnly(client: pg.Client, setting: string | null): Promise<void> {
  const { name } = onlyRow(await client.query<{ name: string }>('select current_database() as name'));
  await client.query(readOnlySql(name, setting)).catch(async (error: unknown) => {
    await client.query('rollback').catch(() => undefined);
    throw error;
  });
  const starting = `select virtualtransaction from pg_locks where classid = 'pg_database'::regclass and objid = ${THIS_DATABASE}
    and pid not in (select pid from pg_stat_activity where datname is not null)`;
  const { rows } = await client.query<{ virtualtransaction: string }>(starting);
  const ids = rows.map(({ virtualtransaction }) => virtualtransaction);
  while (ids.length > 0 && (await client.query(`${starting} and virtualtransaction = any ($1)`, [ids])).rowCount !== 0)
    await sleep(POLL_MS);
}

/** Returns how many there were, once all of them are gone, and so can commit nothing more. */
async function endBackends(client: pg.Client, pidsSql: string, values?: unknown[]): Promise<number> {
  const { rows } = await client.query<{ pid: number }>(
    `select pid, pg_terminate_backend(pid) from (${pidsSql} offset 0) chosen`,
    values,
  );
  const pids = rows.map(({ pid }) => pid);
  const areLeft = `select from pg_stat_activity where pid = any ($1) union all select from pg_locks where pid = any ($1)`;
  while (pids.length > 0 && (await client.query(areLeft, [pids])).rowCount !== 0) await sleep(POLL_MS);
  return pids.length;
}

/** Tailrace's connections that only read. One that writes here for another pipeline is a writer like any other. */
const IS_READER_OF_OURS = `usename = current_user and application_name ~ '^tailrace( monitor| probe| \\w+ (reader \\d+|cutover))?$'`;
/** The role may not see the type of another role's backend, so autovacuum is told by having no role. WAL senders write nothing. */
const IS_SPARED = `(usesysid is null or pid = pg_backend_pid() or ${IS_READER_OF_OURS} or pid in (select pid from pg_stat_replication))`;

export const OTHER_SESSIONS_SQL = `select * from pg_stat_activity where datname = current_database() and not ${IS_SPARED}`;

/** Of a row of `pg_stat_activity`. */
export const MAY_END_SQL = `(current_setting('is_superuser')::bool or not (select rolsuper from pg_roles where oid = usesysid)
  and (pg_has_role(usesysid, 'usage') or pg_has_role('pg_signal_backend', 'usage')))`;

/** Returns how many sessions it ended. They have to end, as the new setting does not reach them. */
export async function freezeSource(client: pg.Client): Promise<number> {
  await setReadOnly(client, 'on');
  const count = await endBackends(client, OTHER_SESSIONS_SQL);
  // Postgres 14 answers with statistics up to half a second old, so these sessions' last writes could pass for later ones.
  await client.query(`select pg_sleep(0.55) where current_setting('server_version_num')::int < 150000`);
  return count;
}

/**
 * The freezing connection is open before the state store learns of the freeze, so ending it first means that no freeze
 * can follow this. Sessions that began meanwhile would stay read-only for as long as a pool keeps them, so they end too.
 */
export async function thawSource(client: pg.Client, pipelineId: string, wasReadOnly: string | null): Promise<void> {
  const freezer = `select pid from pg_stat_activity where application_name = $1 and usename = current_user and pid <> pg_backend_pid()`;
  await endBackends(client, freezer, [freezerName(pipelineId)]);
  await setReadOnly(client, wasReadOnly);
  await endBackends(client, `${OTHER_SESSIONS_SQL} and ${MAY_END_SQL}`);
}

/**
 * A backend adds its rows to the statistics when it ends, or within about 10 s. They leave out TRUNCATE, which gives a table
 * a new file of unknown `reltuples`. VACUUM FULL also gives it a new file, but counts its rows.
 */
export async function readWriteCounts(client: pg.Client): Promise<WriteCounts> {
  const sql = `select coalesce(jsonb_object_agg(key, count) filter (where count > 0), '{}') as counts from pg_class, lateral (values
      (oid::text, relnatts + pg_stat_get_tuples_inserted(oid) + pg_stat_get_tuples_updated(oid) + pg_stat_get_tuples_deleted(oid)),
      (oid || '/' || relfilenode, (reltuples < 0)::int)) counts (key, count)
    where oid >= 16384 and relkind = 'r' and relpersistence <> 't'`;
  return onlyRow(await client.query<{ counts: WriteCounts }>(sql)).counts;
}
