import pg from 'pg';
import { parse, toClientConfig } from 'pg-connection-string';
import { describeError, StoreError } from './store-error';

/** The store's URL comes from whoever runs Tailrace, so unlike a source's it may name certificate files. */
export function storeClientConfig(databaseUrl: string): pg.ClientConfig {
  const config = toClientConfig(parse(databaseUrl, { useLibpqCompat: true }));
  return {
    ...config,
    // Times are read from text, whatever the database's default style.
    options: `${config.options ?? ''} -c datestyle=ISO -c timezone=UTC -c jit=off`,
    application_name: 'tailrace',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
  };
}

/** A connection of its own, for work that needs a session. */
export async function connectToStore(databaseUrl: string, more: pg.ClientConfig = {}): Promise<pg.Client> {
  const client = new pg.Client({ ...storeClientConfig(databaseUrl), ...more });
  client.on('error', () => undefined);
  try {
    await client.connect();
    return client;
  } catch (error) {
    throw new StoreError(
      `The state store at ${client.host}:${String(client.port)} cannot be reached: ${describeError(error)}.`,
    );
  }
}
