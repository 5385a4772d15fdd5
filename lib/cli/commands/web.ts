import { prepareDataFolder } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { configure, sharedConfig } from '../configure';
import { listen } from '../dashboard';
import type { Lifetime } from '../lifetime';
import { prepareSignIn } from '../sign-in';

export async function web(environment: Environment, lifetime: Lifetime): Promise<void> {
  const config = sharedConfig('web', environment);
  if (!environment.token) prepareDataFolder(config.dataDir);
  const dashboard = await listen(environment, lifetime);
  const store = await configure({ ...config, sso: environment.sso }, lifetime);
  const signIn = await prepareSignIn(store, environment);
  // Left open, it keeps the key from being rotated under a dashboard that has had no request yet.
  lifetime.defer(() => store.close());
  await dashboard.open();
  console.log(`${signIn}\nPipelines run only while \`tailrace runner\` does. Press Ctrl-C to stop.`);
  await lifetime.stopRequested;
}
