// The child of `tailrace start` that runs the pipelines. It stops when its parent closes the channel, or dies.
import { once } from 'node:events';
import { provideConfig, type Config } from '@/lib/host/config';
import { connectStore } from '@/lib/store/store';
import { runProcess } from './lifetime';
import { runPipelines } from './run-pipelines';

await runProcess(async (lifetime) => {
  if (!process.connected) return;
  process.once('disconnect', () => lifetime.requestStop());
  const [config] = (await lifetime.unlessStopped(once(process, 'message'))) as [Config];
  provideConfig(config);
  await runPipelines(connectStore(config), config.dataDir, lifetime);
  process.send?.('ready', undefined, undefined, () => undefined);
  await lifetime.stopRequested;
});
