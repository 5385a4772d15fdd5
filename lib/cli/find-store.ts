import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { claimFolder } from './folder-claim';
import type { Lifetime } from './lifetime';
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
