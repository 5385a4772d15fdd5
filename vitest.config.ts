import { defineConfig } from 'vitest/config';
import { SlowestFirst } from './lib/testing/slowest-first.js';

const folders = '{app,components,lib}';

// Only the package's test leaves this machine, and more certificates cost each of several hundred processes 40 ms.
if (!process.env.TEST_PACKAGE) delete process.env.NODE_EXTRA_CA_CERTS;

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    // Tests mostly wait for servers, so two cores are enough for eight files at a time.
    maxWorkers: 8,
    // A new process for each file would take more time than many of the files do.
    isolate: false,
    sequence: { sequencer: SlowestFirst },
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: [`${folders}/**/*.test.{ts,tsx}`],
          exclude: ['**/*.pg.test.ts'],
          // Beside the Postgres tests, some of DuckDB's take nearly the 5 s that Vitest allows by default.
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'postgres',
          include: [`${folders}/**/*.pg.test.ts`],
          globalSetup: 'lib/testing/global-setup.ts',
          setupFiles: 'lib/testing/fresh-start.ts',
          testTimeout: 240_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
