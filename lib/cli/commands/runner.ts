import type { Environment } from '@/lib/host/environment';
import { configure, sharedConfig } from '../configure';
import type { Lifetime } from '../lifetime';
import { runPipelines } from '../run-pipelines';
import { nameRetainedSlots } from '../slot-list';

export async function runner(environment: Environment, lifetime: Lifetime): Promise<void> {
  const config = sharedConfig('runner', environment);
  const store = await configure(config, lifetime);
  lifetime.defer(() => nameRetainedSlots(config, 'Until a runner takes their pipelines over'));
  await runPipelines(store, config.dataDir, lifetime);
  console.log('The runner is running. Press Ctrl-C to stop.');
  await lifetime.stopRequested;
}
