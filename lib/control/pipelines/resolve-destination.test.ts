import { expect, test } from 'vitest';
import { destinationSchema } from '@/lib/model/pipelines/destinations-api';
import { sealDestination, unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { Store } from '@/lib/store/store';
import { resolveDestination } from './resolve-destination';

const store = { dataDir: '/data', secretKey: 'a key for tests only' } as Store;
const CLICKHOUSE = {
  type: 'clickhouse',
  url: 'https://db.example:8443',
  user: 'writer',
  password: 'hunter2 ',
  database: 'shop',
} as const;
const resolve = (request, stored?) => resolveDestination(store, destinationSchema.parse(request), stored);

test.each(['shop', ' Shop ', '"shop"', 'SHOP.duckdb'])('takes %j for the DuckDB database shop', (database) => {
  expect(sealDestination(store, resolve({ type: 'duckdb', database })).destination).toMatchObject({
    path: '/data/duckdb/shop.duckdb',
  });
});

test.each([
  [{ type: 'duckdb', database: '../shop' }, 'a name, not a path'],
  [{ type: 'duckdb', database: '..' }, 'only letters'],
  [{ type: 'duckdb', database: 'Main' }, 'keeps that name'],
  [{ type: 'duckdb' }, "destination's database"],
  [{ ...CLICKHOUSE, url: 'db.example:8443' }, 'HTTP interface'],
  [{ ...CLICKHOUSE, url: 'https://writer:secret@db.example' }, 'out of the URL'],
  [{ ...CLICKHOUSE, url: 'https://db.example/shop?readonly=0' }, 'after the port'],
])('refuses %j', (request, message) => {
  expect(() => resolve(request)).toThrow(message);
});

test("keeps ClickHouse's password sealed, and lends it only to the same server and user", () => {
  const sealed = sealDestination(store, resolve(CLICKHOUSE));
  expect(JSON.stringify(sealed)).not.toContain('hunter2');
  const stored = unsealDestination(store, sealed);
  expect(resolve({ type: 'clickhouse', url: ' "HTTPS://DB.example:8443/" ' }, stored)).toEqual(CLICKHOUSE);
  expect(resolve({ type: 'clickhouse', url: 'http://db.example:8443' }, stored)).toMatchObject({ password: '' });
  expect(resolve({ type: 'clickhouse', url: 'https://db.example:8444' }, stored)).toMatchObject({ password: '' });
  expect(resolve({ type: 'clickhouse', user: 'default' }, stored)).toMatchObject({ password: '' });
  expect(resolve({ type: 'clickhouse', user: ' writer ', database: 'other' }, stored).password).toBe('hunter2 ');
});

test("clears ClickHouse's password when given an empty one", () => {
  expect(resolve({ type: 'clickhouse', password: '' }, CLICKHOUSE)).toEqual({ ...CLICKHOUSE, password: '' });
});
