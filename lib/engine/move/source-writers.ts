// What a cutover asks the source about its writers.
import type pg from 'pg';
import { DiagnosedError } from '@/lib/model/failure';
import { formatCountOf } from '@/lib/model/format';
import { parseLsn, type Lsn } from '@/lib/model/lsn';
import { MAY_END_SQL, OTHER_SESSIONS_SQL } from '@/lib/postgres/freeze';
import { quoteLiteral, quoteName } from '@/lib/postgres/identifiers';
import { onlyRow } from '@/lib/postgres/only-row';

const OR_STOP_THEM = 'Or stop the writers yourself, and cut over without making the source read-only.';

/** One can be committed at any time, also on a read-only database, and belongs to no session that could be ended. */
export async function assertNonePrepared(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ gid: string }>(
    'select gid from pg_prepared_xacts where database = current_database() order by prepared',
  );
  if (!rows[0]) return;
  throw new DiagnosedError({
    code: 'cutover_prepared_transactions',
    summary: `The source has ${formatCountOf(rows.length, 'prepared transaction')}, which could be committed after the cutover.`,
    hint: `Have the application finish them, and begin the cutover again. If the oldest is abandoned, this ends it.\n\nrollback prepared ${quoteLiteral(rows[0].gid)};`,
  });
}

/** Before the pause, since a freeze that fails halfway has already stopped the application. */
export async function assertMayFreeze(client: pg.Client): Promise<void> {
  const { role, owner, isOwner, untouchable } = onlyRow(
    await client.query<{ role: string; owner: string; isOwner: boolean; untouchable: string[] }>(
      `select current_user as role, pg_get_userbyid(datdba) as owner, pg_has_role(datdba, 'usage') as "isOwner",
         array(select distinct usename::text from (${OTHER_SESSIONS_SQL}) sessions where not ${MAY_END_SQL}) as untouchable
       from pg_database where datname = current_database()`,
    ),
  );
  const refuse = (summary: string, fix: string, sql: string): never => {
    throw new DiagnosedError({ code: 'cutover_cannot_freeze', summary, hint: `${fix} ${OR_STOP_THEM}\n\n${sql}` });
  };
  if (!isOwner) {
    const summary = `The role ${quoteName(role)} does not own the source database, and so cannot make it read-only.`;
    refuse(summary, 'Run this on the source as an administrator.', `grant ${quoteName(owner)} to ${quoteName(role)};`);
  }
  if (untouchable.length > 0) {
    const summary = `The role ${quoteName(role)} may not end the source's sessions of ${untouchable.map((name) => quoteName(name)).join(', ')}.`;
    const fix =
      "Run this on the source as an administrator, and close any superuser's sessions, which only a superuser can end.";
    refuse(summary, fix, `grant pg_signal_backend to ${quoteName(role)};`);
  }
}

/** The sessions whose open transactions have written, in words. Autovacuum has no role, and writes only statistics. */
export async function readOpenWriters(client: pg.Client): Promise<string[]> {
  const { rows } = await client.query<{ pid: number; role: string }>(
    `select pid, usename as role from pg_stat_activity
     where datname = current_database() and backend_xid is not null and usesysid is not null and pid <> pg_backend_pid()`,
  );
  return rows.map(({ pid, role }) => `session ${String(pid)} of the role ${quoteName(role)}`);
}

/** How many rows of each of these tables Postgres has counted as written, by `schema.name`. */
export async function countRowsWritten(client: pg.Client, oids: number[]): Promise<Map<string, string>> {
  if (oids.length === 0) return new Map();
  const { rows } = await client.query<{ label: string; count: string }>(
    `select nspname || '.' || relname as label,
       (pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid))::text as count
     from pg_class c join pg_namespace n on n.oid = relnamespace where c.oid = any ($1)`,
    [oids],
  );
  return new Map(rows.map(({ label, count }) => [label, count]));
}

/**
 * A position that every commit so far lies before, and that the stream will reach. A commit can be acknowledged before it
 * is flushed, and only what is flushed is streamed, so this commits a message of its own, which flushes all before it.
 */
export async function markWal(client: pg.Client): Promise<Lsn> {
  return parseLsn(
    onlyRow(await client.query<{ lsn: string }>(`select pg_logical_emit_message(true, 'tailrace', 'cutover') as lsn`))
      .lsn,
  );
}
