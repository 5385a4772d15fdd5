import { defineConfig } from 'vitest/config';

const folders = '{app,components,lib}';

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    // Tests mostly wait for servers, so two cores are enough for four files at a time.
    maxWorkers: 4,
    projects: [
      {
        extends: true,
        test: { name: 'unit', include: [`${folders}/**/*.test.{ts,tsx}`], exclude: ['**/*.pg.test.ts'] },
      },
      {
        extends: true,
        test: {
          name: 'postgres',
          include: [`${folders}/**/*.pg.test.ts`],
          globalSetup: 'lib/testing/global-setup.ts',
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
