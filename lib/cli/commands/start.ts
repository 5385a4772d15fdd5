import { dropSecret, keptSecret, prepareDataFolder } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { stopAbandonedSample } from '@/lib/sample/files';
import { WrongKeyError } from '@/lib/store/store-error';
import { configure } from '../configure';
import { listen } from '../dashboard';
import { findSecretKey } from '../find-store';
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
  const presentKey = findSecretKey(environment);
  const secretKey = presentKey ?? keptSecret(dataDir, 'secret-key');
  const config = { databaseUrl, secretKey, dataDir, publicUrl };
  const store = await configure(config, lifetime).catch((error: unknown) => {
    // Left there, a key that opens nothing would be taken for the one to keep with backups.
    if (!presentKey && error instanceof WrongKeyError) dropSecret(dataDir, 'secret-key');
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
