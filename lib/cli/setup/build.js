import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { assertBuildNotInUse, withBuildLock } from './build-locks.js';
import { root, run } from './checkout.js';
import { fingerprint } from './fingerprint.js';
import { unlinkExternals } from './unlink-externals.js';

const OUT_DIRS = { programs: 'dist', dashboard: '.next' };
const SHARED_INPUTS = ['lib', 'package.json', 'package-lock.json', 'tsconfig.json'];
const DASHBOARD_INPUTS = [
  ...SHARED_INPUTS,
  'app',
  'components',
  'proxy.ts',
  'instrumentation-client.ts',
  'next.config.ts',
  'postcss.config.mjs',
];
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

async function buildIfStale(name, wanted, build) {
  const stamp = join(root, OUT_DIRS[name], 'fingerprint');
  const isCurrent = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted;
  if (isCurrent()) return;
  await withBuildLock(root, async () => {
    if (isCurrent()) return;
    await assertBuildNotInUse(root, name);
    rmSync(stamp, { force: true });
    await build();
    writeFileSync(stamp, wanted);
  });
}

export async function buildPrograms() {
  await buildIfStale('programs', fingerprint(root, SHARED_INPUTS, NOT_IN_PROGRAMS), async () => {
    const esbuild = await import('esbuild');
    await esbuild.build(PROGRAMS);
    await esbuild.stop();
  });
}

export async function buildBenchmarks() {
  const esbuild = await import('esbuild');
  await esbuild.build({ ...PROGRAMS, entryPoints: { 'bench/main': 'e2e/bench/main.ts' } });
  await esbuild.stop();
}

export async function watchPrograms() {
  await assertBuildNotInUse(root, 'programs');
  // From here on dist/ follows the editor, whatever the fingerprint says.
  const setup = (build) => build.onStart(() => rmSync(join(root, 'dist/fingerprint'), { force: true }));
  const esbuild = await import('esbuild');
  const context = await esbuild.context({ ...PROGRAMS, plugins: [{ name: 'forget-fingerprint', setup }] });
  await context.rebuild();
  await context.watch();
}

export async function buildDashboard() {
  await buildIfStale('dashboard', fingerprint(root, DASHBOARD_INPUTS, NOT_IN_DASHBOARD), async () => {
    console.error('Building the dashboard…');
    await run('next', ['build'], { env: { NODE_ENV: 'production' }, quiet: true });
    unlinkExternals(join(root, OUT_DIRS.dashboard));
  });
}
