import type { TestProject } from 'vitest/node';
import { bundle } from './bundle';
import { startPostgresServer } from './postgres-server';
import { removeScratchDir, scratchDir } from './scratch';

declare module 'vitest' {
  interface ProvidedContext {
    sharedServers: { sourcePorts: number[]; destinationPort: number; version: number };
    bundles: { engine: string; pipelineProcess: string };
  }
}

// These servers never crash, and their databases last for seconds.
const settings = { full_page_writes: 'off', autovacuum: 'off' };

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const root = scratchDir();
  process.env.TEST_SCRATCH_DIR = root;
  // A source for each worker: every slot decodes all of its server's WAL, and a new one waits for every transaction.
  const sourceCount = Math.min(project.config.maxWorkers, project.vitest.state.getPaths().length);
  const [engine, pipelineProcess, destination, ...sources] = await Promise.all([
    bundle({ entryPoints: ['lib/testing/engine-process.ts'] }),
    bundle({ entryPoints: ['lib/runner/pipeline-process.ts'] }),
    startPostgresServer({ settings }),
    ...Array.from({ length: Math.max(sourceCount, 1) }, () => startPostgresServer({ settings })),
  ]);
  project.provide('bundles', { engine, pipelineProcess });
  project.provide('sharedServers', {
    sourcePorts: sources.map(({ port }) => port),
    destinationPort: destination.port,
    version: Number(await destination.admin.value('show server_version_num')),
  });
  return () => removeScratchDir(root);
}
