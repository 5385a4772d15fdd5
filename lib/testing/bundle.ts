import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build, type BuildOptions } from 'esbuild';
import { scratchDir } from './scratch';

/** Makes one runnable file of a TypeScript entry. */
export async function bundle(entry: Pick<BuildOptions, 'entryPoints' | 'stdin'>): Promise<string> {
  const dir = scratchDir();
  // The bundle lies outside the checkout, so a native package is named by its path.
  const duckdb = createRequire(import.meta.url).resolve('@duckdb/node-bindings');
  await build({
    ...entry,
    outfile: join(dir, 'bundle.js'),
    absWorkingDir: join(import.meta.dirname, '../..'),
    alias: { '@duckdb/node-bindings': duckdb },
    external: [duckdb],
    bundle: true,
    platform: 'node',
    // A script that is run from cached code cannot call `import()`.
    supported: { 'dynamic-import': false },
    logLevel: 'error',
  });
  const program = join(dir, 'process.cjs');
  copyFileSync(join(import.meta.dirname, 'quick-start.cjs'), program);
  return program;
}
