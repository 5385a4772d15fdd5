import { startRunner } from '@/lib/runner/runner';
import { SampleSupervisor } from '@/lib/sample/supervisor';
import type { Store } from '@/lib/store/store';
import type { Lifetime } from './lifetime';
import { PIPELINE_PROGRAM } from './paths';

export async function runPipelines(store: Store, dataDir: string, lifetime: Lifetime): Promise<void> {
  const sample = new SampleSupervisor(store, dataDir);
  lifetime.defer(() => sample.stop());
  await lifetime.unlessStopped(sample.resume());
  const runner = await startRunner({ store, pipelineProcessPath: PIPELINE_PROGRAM, superviseSample: () => sample });
  lifetime.defer(() => runner.stop());
}
