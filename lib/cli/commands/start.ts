import { dropSecret, keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { KEY_FILE } from '@/lib/host/key-file';
import { SetupError } from '@/lib/host/setup-error';
import { stopAbandonedSample } from '@/lib/sample/files';
import { WrongKeyError } from '@/lib/store/store-error';
import { configure } from '../configure';
import { listen } from '../dashboard';
import { findStoreKey } from '../find-store';
import { claimFolder } from '../folder-claim';
import type { Lifetime } from '../lifetime';
import { PrivateStore } from '../private-store';
import { RunnerChild } from '../runner-child';
import { prepareSignIn } from '../sign-in';
import { nameRetainedSlots } from '../slot-list';

export async function start(environment: Environment, lifetime: Lifetime): Promise<void> {
  const { dataDir, publicUrl } = environment;
  prepareDataFolder(dataDir);
  const us = { pid: process.pid, url: publicUrl, hasPrivateStore: !environment.databaseUrl };
  const other = await claimFolder(dataDir, lifetime, us);
  if (other) {
    throw new SetupError(
      `Tailrace is already running on the data folder ${dataDir}, at ${other.url} (process ${other.pid}).`,
    );
  }
  const dashboard = await listen(environment, lifetime);

  PrivateStore.promoteSuccessor(dataDir);
  const databaseUrl = environment.databaseUrl ?? (await new PrivateStore(dataDir).start(lifetime));
  const presentKey = await findStoreKey(environment, databaseUrl);
  const secretKey = presentKey ?? keptSecret(dataDir, KEY_FILE);
  const config = { databaseUrl, secretKey, dataDir, publicUrl };
  const store = await configure({ ...config, sso: environment.sso }, lifetime).catch((error: unknown) => {
    // Left there, a key that opens nothing would be taken for the one to keep with backups.
    if (!presentKey && error instanceof WrongKeyError) dropSecret(dataDir, KEY_FILE);
    throw error;
  });
  const signIn = await prepareSignIn(store, environment);
  await store.close();

  const runner = new RunnerChild(config);
  lifetime.defer(() => nameRetainedSlots(config, 'Until Tailrace is started again'));
  lifetime.defer(() => stopAbandonedSample(dataDir));
  lifetime.defer(() => runner.stop());
  await lifetime.unlessStopped(Promise.all([runner.start(), dashboard.open()]));
  console.log(`${signIn}\nIts data is in ${dataDir}. Press Ctrl-C to stop.`);
  await lifetime.stopRequested;
  console.log('Stopping…');
}
