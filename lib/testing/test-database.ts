import { createHash, createHmac, pbkdf2Sync, randomBytes } from 'node:crypto';
import pg from 'pg';
import type { ConnectionSettings } from '@/lib/model/sources/connection';

export const TEST_PASSWORD = 'test-Secret-5190';

/** Makes two databases print equal values alike. */
const PINNED = {
  datestyle: 'ISO,YMD',
  intervalstyle: 'postgres',
  extra_float_digits: 3,
  bytea_output: 'hex',
  timezone: 'UTC',
  client_encoding: 'UTF8',
  statement_timeout: 0,
  search_path: 'pg_catalog',
};

/** The password as SCRAM stores it, hashed once. Postgres would choose 4,096 times, for each connection to repeat. */
function cheapVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, 1, 32, 'sha256');
  const key = (name: string) => createHmac('sha256', salted).update(name).digest();
  const storedKey = createHash('sha256').update(key('Client Key')).digest('base64');
  return `SCRAM-SHA-256$1:${salt.toString('base64')}$${storedKey}:${key('Server Key').toString('base64')}`;
}

export const TEST_VERIFIER = cheapVerifier(TEST_PASSWORD);

function uniqueName(prefix: string): string {
  return `${prefix}_${randomBytes(5).toString('hex')}`;
}

/** One database of a throwaway server, as one role. Each method uses a connection of its own. */
export class TestDatabase {
  readonly settings: ConnectionSettings;
  readonly url: string;
  private pool: pg.Pool | undefined;

  constructor(
    readonly port: number,
    readonly name = 'postgres',
    user = 'postgres',
  ) {
    this.settings = { host: '127.0.0.1', port, database: name, user, password: TEST_PASSWORD, sslMode: 'disable' };
    this.url = `postgres://${user}:${TEST_PASSWORD}@127.0.0.1:${port}/${name}`;
  }

  /** For reads that are repeated until they hold, where a new connection each time would cost more than the read. */
  get reader(): pg.Pool {
    const options = Object.entries(PINNED).map(([name, value]) => `-c ${name}=${value}`);
    return (this.pool ??= new pg.Pool({
      connectionString: this.url,
      options: options.join(' '),
      idleTimeoutMillis: 3000,
      allowExitOnIdle: true,
    }).on('error', () => undefined));
  }

  /** The caller ends it. */
  async connect(): Promise<pg.Client> {
    const client = new pg.Client({ connectionString: this.url });
    client.on('error', () => undefined);
    await client.connect();
    return client;
  }

  /** Without `values`, `sql` may hold several statements. They share a transaction, and the last gives the rows. */
  async query<Row = Record<string, unknown>>(sql: string, values?: unknown[]): Promise<Row[]> {
    const client = await this.connect();
    try {
      const results = [await client.query(sql, values)].flat();
      return results.at(-1)?.rows as Row[];
    } finally {
      await client.end();
    }
  }

  /** The first column of the first row. */
  async value<Value = unknown>(sql: string, values?: unknown[]): Promise<Value> {
    const [row = {}] = await this.query(sql, values);
    return Object.values(row)[0] as Value;
  }

  /** Runs each statement in its own transaction, in order, on one connection. */
  async run(...statements: string[]): Promise<void> {
    const client = await this.connect();
    try {
      for (const statement of statements) await client.query(statement);
    } finally {
      await client.end();
    }
  }

  /** A new database on the same server. `clause` is added to CREATE DATABASE. */
  async newDatabase(clause = ''): Promise<TestDatabase> {
    const name = uniqueName('db');
    await this.query(`create database ${name} template template0 ${clause}`);
    return new TestDatabase(this.port, name);
  }

  /** This database as a new role, with attributes such as `replication`. Its name is `settings.user`. */
  async newRole(attributes = ''): Promise<TestDatabase> {
    const user = uniqueName('role');
    await this.query(`create role ${user} login password '${TEST_VERIFIER}' ${attributes}`);
    return new TestDatabase(this.port, this.name, user);
  }

  /** Ends its connections, and drops it with its slots. */
  async drop(): Promise<void> {
    await new TestDatabase(this.port).run(
      `alter database ${this.name} allow_connections false`,
      `select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = '${this.name}'`,
      `drop database ${this.name} with (force)`,
    );
  }
}
