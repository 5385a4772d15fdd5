import type { TestProject } from 'vitest/node';
import { startPostgresServer } from './postgres-server';
import { removeScratchDir, scratchDir } from './scratch';

declare module 'vitest' {
  interface ProvidedContext {
    sharedPorts: { source: number; destination: number };
  }
}

export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  const root = scratchDir();
  process.env.TEST_SCRATCH_DIR = root;
  const [source, destination] = await Promise.all([startPostgresServer(), startPostgresServer()]);
  project.provide('sharedPorts', { source: source.port, destination: destination.port });
  return () => removeScratchDir(root);
}
