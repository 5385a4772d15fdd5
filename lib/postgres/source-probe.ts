import type pg from 'pg';
import type { ConnectionSettings } from '@/lib/model/connection';
import type { SourceReading } from '@/lib/model/slot-metrics';
import { closeConnection, connect } from './connection';
import { diagnose } from './diagnose';
import { onlyRow } from './only-row';

const READING_SQL = `
  select current_setting('server_version') as "serverVersion", current_setting('wal_level') as "walLevel",
    (case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_lsn() end - '0/0')::float8 as position,
    (select coalesce(json_agg(json_build_object(
        'name', slot_name, 'active', active, 'walStatus', wal_status, 'safeWalBytes', safe_wal_size,
        'restartPosition', restart_lsn - '0/0', 'confirmedPosition', confirmed_flush_lsn - '0/0',
        'replyAgeMs', extract(epoch from clock_timestamp() - reply_time) * 1000)), '[]')
     from pg_replication_slots left join pg_stat_replication on pid = active_pid
     where database = current_database() or database is null) as slots`;

const IDLE_LIMIT_MS = 15_000;

/** Reads a source's slots again and again over one connection, which it closes when nobody has asked for a while. */
export class SourceProbe {
  readonly #settings: ConnectionSettings;
  readonly #timeoutMs: number;
  #client: pg.Client | undefined;
  #cut = new AbortController();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(settings: ConnectionSettings, timeoutMs: number) {
    this.#settings = settings;
    this.#timeoutMs = timeoutMs;
  }

  /** One call at a time. Throws a DiagnosedError. */
  async read(): Promise<SourceReading> {
    clearTimeout(this.#idleTimer);
    const cut = this.#cut;
    const timeout = new Error('Connection timeout.');
    const timer = setTimeout(() => cut.abort(timeout), this.#timeoutMs);
    try {
      this.#client ??= await this.#connect();
      const reading = onlyRow(await this.#client.query<Omit<SourceReading, 'atMs'>>(READING_SQL));
      this.#idleTimer = setTimeout(() => this.close(), IDLE_LIMIT_MS).unref();
      return { ...reading, atMs: Date.now() };
    } catch (error) {
      const cause = cut.signal.reason === timeout ? timeout : error;
      this.close();
      throw diagnose(cause, 'source');
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    clearTimeout(this.#idleTimer);
    if (this.#client) closeConnection(this.#client);
    else this.#cut.abort();
    this.#client = undefined;
    this.#cut = new AbortController();
  }

  async #connect(): Promise<pg.Client> {
    const session = { statement_timeout: String(this.#timeoutMs) };
    const client = await connect(this.#settings, {
      applicationName: 'tailrace monitor',
      session,
      signal: this.#cut.signal,
    });
    // A connection that ended between two readings says nothing about the source now.
    client.once('end', () => {
      if (this.#client === client) this.#client = undefined;
    });
    return client;
  }
}
