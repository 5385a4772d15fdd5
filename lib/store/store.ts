import { drizzle, type NodePgQueryResultHKT } from 'drizzle-orm/node-postgres';
import type { PgDatabase } from 'drizzle-orm/pg-core';
import pg from 'pg';
import { logger } from '@/lib/host/logger';
import { storeClientConfig } from './client-config';
import { holdKey } from './keys/key-check';
import { prepareStore } from './migrate';
import { describeError, StoreError, WrongKeyError } from './store-error';

/** The store's pool, or a transaction on it. */
export type Queries = PgDatabase<NodePgQueryResultHKT>;

export interface StoreOptions {
  databaseUrl: string;
  secretKey: string;
  /** This process's own. Destinations that are files lie in it. */
  dataDir: string;
}

export interface Store extends StoreOptions {
  db: Queries;
  transaction<Result>(work: (tx: Queries) => Promise<Result>): Promise<Result>;
  /** Whether the store answers a trivial query within a few seconds. */
  isAnswering(): Promise<boolean>;
  close(): Promise<void>;
}

const STATEMENT_TIMEOUT_MS = 20_000;
const PING_TIMEOUT_MS = 4000;
export const NAMING = { casing: 'snake_case' } as const;

function newPool(secretKey: string, config: pg.PoolConfig): pg.Pool {
  // eslint-disable-next-line @typescript-eslint/no-misused-promises -- The pool awaits this, though its types say not.
  const pool = new pg.Pool({ ...config, onConnect: (client) => holdKey(client, secretKey) });
  // The query in flight, or the next one, carries the error; with no listener it would end the process.
  pool.on('error', () => undefined);
  pool.on('connect', (client) => client.on('error', () => undefined));
  return pool;
}

/** Connects on first use, to a store that `openStore` has prepared. */
export function connectStore({ databaseUrl, secretKey, dataDir }: StoreOptions): Store {
  const pool = newPool(secretKey, {
    ...storeClientConfig(databaseUrl),
    // One connection stays, so that `tailrace rotate-key` also notices a process that is idle.
    min: 1,
    max: 8,
    idleTimeoutMillis: 60_000,
    statement_timeout: STATEMENT_TIMEOUT_MS,
    query_timeout: STATEMENT_TIMEOUT_MS + 5000,
    // A frozen process must not keep a pipeline's row locked.
    idle_in_transaction_session_timeout: STATEMENT_TIMEOUT_MS,
  });
  // A connection of its own, so that a store whose pool is merely busy is not taken to be down.
  const pings = newPool(secretKey, {
    ...storeClientConfig(databaseUrl),
    max: 1,
    connectionTimeoutMillis: PING_TIMEOUT_MS,
    query_timeout: PING_TIMEOUT_MS,
  });
  let ping: Promise<boolean> | undefined;
  // Each works out its column names anew, which costs more than a small transaction.
  const onClient = new WeakMap<pg.PoolClient, Queries>();
  return {
    databaseUrl,
    secretKey,
    dataDir,
    db: drizzle(pool, NAMING),
    // Drizzle's own pooled transaction never returns a connection on which BEGIN failed, and reuses one that timed out.
    async transaction(work) {
      const client = await pool.connect();
      const tx = onClient.get(client) ?? drizzle(client, NAMING);
      onClient.set(client, tx);
      let ended = false;
      try {
        await client.query('begin isolation level read committed');
        const result = await work(tx);
        await client.query('commit');
        ended = true;
        return result;
      } finally {
        client.release(!ended);
      }
    },
    isAnswering: () =>
      (ping ??= pings
        .query('select')
        .then(
          () => true,
          (error: unknown) => {
            if (error instanceof WrongKeyError)
              logger.error('The key has been rotated. Restart this process with the new one.');
            return false;
          },
        )
        .finally(() => (ping = undefined))),
    async close() {
      await Promise.all([pool.end(), pings.end()]);
    },
  };
}

/** Brings the store up to date. A wrong key or a newer store throws a StoreError, and changes nothing. */
export async function openStore(options: StoreOptions & { migrationsFolder: string }): Promise<Store> {
  try {
    await prepareStore(options);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    throw new StoreError(`The state store could not be prepared: ${describeError(error)}.`);
  }
  return connectStore(options);
}
