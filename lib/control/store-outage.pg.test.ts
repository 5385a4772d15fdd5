import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { connectStore } from '@/lib/store/store';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { startProxy } from '@/lib/testing/tcp-proxy';
import { STORE_OPTIONS } from '@/lib/testing/test-installation';
import { STORE_UNAVAILABLE, whileStoreAnswers } from './store-outage';

test('slow work goes on while the store answers, and is given up once it falls silent', async () => {
  const database = await newDestinationDatabase();
  const proxy = await startProxy(database.port);
  const databaseUrl = database.url.replace(`:${database.port}/`, `:${proxy.port}/`);
  const store = connectStore({ ...STORE_OPTIONS, databaseUrl });
  onTestFinished(() => {
    proxy.close();
    return store.close();
  });

  // More than the pool has connections for, so a ping that shared the pool would have to wait.
  const slow = Promise.all(Array.from({ length: 9 }, () => store.db.execute(sql`select pg_sleep(0.8)`)));
  expect(await whileStoreAnswers(store, slow)).toHaveLength(9);

  proxy.fallSilent();
  await expect(whileStoreAnswers(store, Promise.resolve(store.db.execute(sql`select`)))).rejects.toBe(
    STORE_UNAVAILABLE,
  );
});
