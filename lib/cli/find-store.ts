import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { closeLiveReadings } from '@/lib/control/monitoring/live-readings';
import { keptSecret } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { requirePreparedStore } from '@/lib/store/migrate';
import { connectStore, type Store } from '@/lib/store/store';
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
  return secretKey ?? (existsSync(join(dataDir, 'secret-key')) ? keptSecret(dataDir, 'secret-key') : undefined);
}

/** The store as it is, with the key to its secrets, for as long as this command lasts. */
export async function findStore(environment: Environment, lifetime: Lifetime): Promise<Store> {
  const databaseUrl = await findStoreUrl(environment, lifetime);
  const secretKey = findSecretKey(environment);
  if (!secretKey) throw new SetupError('This command needs TAILRACE_SECRET_KEY. Set it as you do to start Tailrace.');
  const options = { databaseUrl, secretKey, dataDir: environment.dataDir };
  await lifetime.unlessStopped(requirePreparedStore({ ...options, migrationsFolder: MIGRATIONS_FOLDER }));
  const store = connectStore(options);
  lifetime.defer(() => store.close());
  lifetime.defer(() => closeLiveReadings(store));
  return store;
}
