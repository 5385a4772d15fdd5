import type { Environment } from '@/lib/host/environment';
import { configure, sharedConfig } from '../configure';
import type { Lifetime } from '../lifetime';
import { runPipelines } from '../run-pipelines';

export async function runner(environment: Environment, lifetime: Lifetime): Promise<void> {
  const config = sharedConfig('runner', environment);
  await runPipelines(await configure(config, lifetime), config.dataDir, lifetime);
  console.log('The runner is running. Press Ctrl-C to stop.');
  await lifetime.stopRequested;
}
