import { randomBytes } from 'node:crypto';
import { Connection } from '@/lib/destinations/clickhouse/connection';
import type { ClickhouseSettings } from '@/lib/destinations/clickhouse/definition';

/** Such as http://user:password@127.0.0.1:8123. The tests that need ClickHouse are skipped without it. */
export const { CLICKHOUSE_URL } = process.env;
/** For what the tests themselves do there, which takes more privileges than Tailrace needs. */
const ADMIN_URL = process.env.CLICKHOUSE_ADMIN_URL ?? CLICKHOUSE_URL;

/** Timeouts are long enough for an engine that runs under emulation. */
export const CLICKHOUSE_SLOWNESS = 8;
export const CLICKHOUSE_TIMEOUT_MS = 120_000 * CLICKHOUSE_SLOWNESS;

function settingsFrom(url: string | undefined, database: string): ClickhouseSettings {
  const { origin, username, password } = new URL(url ?? '');
  const user = decodeURIComponent(username) || 'default';
  return { type: 'clickhouse', url: origin, user, password: decodeURIComponent(password), database };
}

/** The name of a database that does not exist yet. */
export function newClickhouseDatabase() {
  const settings = settingsFrom(CLICKHOUSE_URL, `tailrace_test_${randomBytes(6).toString('hex')}`);
  const finished = new AbortController();
  const connection = Connection.open(settingsFrom(ADMIN_URL, settings.database), finished.signal);

  /** In `sql`, `db.` stands for this database. */
  const inDatabase = (sql: string) => sql.replace(/\bdb\./g, `${settings.database}.`);
  return {
    settings,
    async drop() {
      await connection.run(`drop database if exists ${settings.database}`);
      finished.abort();
    },
    run: (sql: string) => connection.run(inDatabase(sql)),
    rows: <Row = Record<string, unknown>>(sql: string) => connection.rows<Row>(inDatabase(sql)),
    async values(sql: string) {
      const rows: unknown[][] = [];
      for await (const row of connection.stream<unknown[]>(inDatabase(sql))) rows.push(row);
      return rows;
    },
  };
}
