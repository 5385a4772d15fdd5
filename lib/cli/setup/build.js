import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './checkout.js';
import { fingerprint } from './fingerprint.js';

const SHARED_INPUTS = ['lib', 'package.json', 'package-lock.json', 'tsconfig.json'];
const DASHBOARD_INPUTS = [...SHARED_INPUTS, 'app', 'components', 'proxy.ts', 'next.config.ts', 'postcss.config.mjs'];
const NOT_IN_PROGRAMS = /\.test\.tsx?$|^lib\/(testing|client)\//;
const NOT_IN_DASHBOARD = /\.test\.tsx?$|^lib\/(testing|cli|runner|sample)\/|^lib\/engine\/(?!contract\/)/;

// Libraries are bundled too, because a pipeline's process starts several times as fast from one file.
const PROGRAMS = {
  absWorkingDir: root,
  entryPoints: {
    cli: 'lib/cli/main.ts',
    runner: 'lib/cli/runner-process.ts',
    pipeline: 'lib/runner/pipeline-process.ts',
  },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  external: ['next', '@duckdb/node-api', 'fs-native-extensions', 'pg-native'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  logLevel: 'error',
};

async function buildIfStale(outDir, wanted, build) {
  const stamp = join(root, outDir, 'fingerprint');
  const isCurrent = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted;
  if (isCurrent()) return;
  // Two commands started together take turns, and the second finds the work done.
  const { waitForLock } = (await import('fs-native-extensions')).default;
  mkdirSync(join(root, 'dist'), { recursive: true });
  const lock = openSync(join(root, 'dist/build.lock'), 'a');
  await waitForLock(lock);
  if (!isCurrent()) {
    rmSync(stamp, { force: true });
    await build();
    writeFileSync(stamp, wanted);
  }
  closeSync(lock);
}

export async function buildPrograms() {
  await buildIfStale('dist', fingerprint(root, SHARED_INPUTS, NOT_IN_PROGRAMS), async () => {
    const esbuild = await import('esbuild');
    await esbuild.build(PROGRAMS);
    await esbuild.stop();
  });
}

export async function watchPrograms() {
  await buildPrograms();
  // From here on dist/ follows the editor, whatever the fingerprint said.
  rmSync(join(root, 'dist/fingerprint'));
  const esbuild = await import('esbuild');
  await (await esbuild.context(PROGRAMS)).watch();
}

export async function buildDashboard() {
  await buildIfStale('.next', fingerprint(root, DASHBOARD_INPUTS, NOT_IN_DASHBOARD), async () => {
    console.error('Building the dashboard…');
    await run('next', ['build'], { env: { NODE_ENV: 'production' }, quiet: true });
  });
}
