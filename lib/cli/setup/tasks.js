// What the npm scripts run.
import { installBrowser } from './browser.js';
import { buildBenchmarks, buildDashboard, buildPrograms, watchPrograms } from './build.js';
import { prepareEnvironment, run, runSetup } from './checkout.js';
import { installPackages } from './install.js';

const TASKS = {
  async build() {
    await buildPrograms();
    await buildDashboard();
  },

  async dev() {
    await watchPrograms();
    process.argv.splice(2, 1, 'start');
    await import('../../../dist/cli.js');
  },

  async test() {
    await TASKS.build();
    await run('vitest', ['run'], { env: { NODE_ENV: 'test' } });
    await installBrowser();
    await run('playwright', ['test'], { env: { NODE_ENV: 'test' } });
  },

  async 'test:clickhouse'() {
    const env = { NODE_ENV: 'test' };
    const words = ['run', 'lib/destinations/clickhouse', ...process.argv.slice(3)];
    if (process.env.CLICKHOUSE_URL) await run('vitest', words, { env });
    else await run(process.execPath, ['lib/testing/clickhouse-server.js', 'npx', 'vitest', ...words], { env });
  },

  async 'test:package'() {
    await TASKS.build();
    await run('vitest', ['run', 'lib/cli/package'], { env: { NODE_ENV: 'test', TEST_PACKAGE: '1' } });
  },

  async 'test:versions'() {
    await run(process.execPath, ['lib/testing/postgres-versions.js', ...process.argv.slice(3)], {
      env: { NODE_ENV: 'test' },
    });
  },

  async bench() {
    await TASKS.build();
    await buildBenchmarks();
    process.argv.splice(2, 1);
    await import('../../../dist/bench/main.js');
  },

  async check() {
    const quiet = true;
    await run('next', ['typegen'], { env: { NODE_ENV: 'production' }, quiet });
    // They make garbage so fast that with V8's usual room for new objects, collecting it takes an eighth of their time.
    const env = { NODE_OPTIONS: `--max-semi-space-size=128 ${process.env.NODE_OPTIONS ?? ''}` };
    // ESLint takes as long as the other two together, on one core.
    const results = await Promise.allSettled([
      run('eslint', ['--max-warnings=0'], { env, quiet }),
      run('prettier', ['--check', '.'], { env, quiet }).then(() => run('tsc', [], { env, quiet })),
    ]);
    const failures = results.flatMap(({ reason }) => reason?.message ?? []);
    if (failures.length > 0) throw new Error(failures.join('\n'));
    console.log('ESLint, Prettier and the type checker found nothing.');
  },

  async format() {
    await run('prettier', ['--write', '--log-level=warn', '.']);
  },
};

await runSetup(async () => {
  prepareEnvironment('development');
  await installPackages();
  await TASKS[process.argv[2]]();
});
