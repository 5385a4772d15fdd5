import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { keptSecret } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { adoptNextKey, KEY_FILE, readNextKey } from '@/lib/host/key-file';
import { SetupError } from '@/lib/host/setup-error';
import { isKeyOfStore } from '@/lib/store/keys/key-check';
import { requirePreparedStore } from '@/lib/store/migrate';
import { connectStore, type Store, type StoreOptions } from '@/lib/store/store';
import { claimFolder } from './folder-claim';
import type { Lifetime } from './lifetime';
import { MIGRATIONS_FOLDER } from './paths';
import { PrivateStore } from './private-store';

const LONGEST_WAIT_MS = 30_000;
const POLL_MS = 100;

/** Uses the running store, or else starts it for as long as this command lasts. */
async function privateStoreUrl(dataDir: string, lifetime: Lifetime): Promise<string> {
  const noStore = new SetupError(
    `There is no state store in ${dataDir}. Set TAILRACE_DATA_DIR or TAILRACE_DATABASE_URL as you do to start Tailrace.`,
  );
  if (!statSync(PrivateStore.folderIn(dataDir), { throwIfNoEntry: false })) throw noStore;
  for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline;) {
    const resident = await claimFolder(dataDir, lifetime);
    const store = new PrivateStore(dataDir);
    if (!resident) return store.start(lifetime);
    if (!resident.hasPrivateStore) throw noStore;
    const url = store.runningUrl();
    if (url) return url;
    await lifetime.unlessStopped(sleep(POLL_MS));
  }
  throw new SetupError("Tailrace is running, but its state store is not. Tailrace's own output says why.");
}

export async function findStoreUrl({ databaseUrl, dataDir }: Environment, lifetime: Lifetime): Promise<string> {
  return databaseUrl ?? privateStoreUrl(dataDir, lifetime);
}

/** A new key would be a wrong one for a store that exists, so none is generated. */
export function findSecretKey({ secretKey, dataDir }: Environment): string | undefined {
  return secretKey ?? (existsSync(join(dataDir, KEY_FILE)) ? keptSecret(dataDir, KEY_FILE) : undefined);
}

/** As `findSecretKey`, after finishing a rotation that was cut short once the store had moved to its new key. */
export async function findStoreKey(environment: Environment, databaseUrl: string): Promise<string | undefined> {
  const { secretKey, dataDir } = environment;
  const nextKey = secretKey ? undefined : readNextKey(dataDir);
  if (nextKey && (await isKeyOfStore(databaseUrl, nextKey)))
    console.error(`Finished a key rotation that was cut short. The old key is in ${adoptNextKey(dataDir)}.`);
  return findSecretKey(environment);
}

/** Refuses a store that this release would have to migrate, or that the key does not open. */
export async function findPreparedStore(environment: Environment, lifetime: Lifetime): Promise<StoreOptions> {
  const databaseUrl = await findStoreUrl(environment, lifetime);
  const secretKey = await findStoreKey(environment, databaseUrl);
  if (!secretKey) throw new SetupError('This command needs TAILRACE_SECRET_KEY. Set it as you do to start Tailrace.');
  const options = { databaseUrl, secretKey, dataDir: environment.dataDir };
  await lifetime.unlessStopped(requirePreparedStore({ ...options, migrationsFolder: MIGRATIONS_FOLDER }));
  return options;
}

/** The store as it is, with the key to its secrets, for as long as this command lasts. */
export async function findStore(environment: Environment, lifetime: Lifetime): Promise<Store> {
  const store = connectStore(await findPreparedStore(environment, lifetime));
  lifetime.defer(() => store.close());
  lifetime.defer(() => closeLiveReadings(store));
  return store;
}
