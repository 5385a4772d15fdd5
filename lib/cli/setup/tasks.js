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

  async bench() {
    await TASKS.build();
    await buildBenchmarks();
    process.argv.splice(2, 1);
    await import('../../../dist/bench/main.js');
  },

  async check() {
    await run('prettier', ['--check', '.']);
    await run('next', ['typegen'], { env: { NODE_ENV: 'production' }, quiet: true });
    await run('tsc', []);
    await run('eslint', ['--max-warnings=0']);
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
