import { defineConfig } from '@playwright/test';
import { chromiumOnPath } from './lib/cli/setup/chromium-on-path.js';

const LONGEST = [
  'sample.spec.ts',
  'lost-slot.spec.ts',
  'why-behind.spec.ts',
  'failed-tables.spec.ts',
  'edit-and-delete.spec.ts',
  'table-page.spec.ts',
];

export default defineConfig({
  testDir: 'e2e',
  // Each worker runs a Tailrace and Postgres servers of its own. A journey keeps two fifths of a core busy.
  workers: 4,
  // Projects start in this order, and a long journey that started last would leave the other workers idle.
  projects: [
    { name: 'longest', testMatch: LONGEST },
    { name: 'others', testIgnore: LONGEST },
  ],
  // `.ci/run` sets this. A journey that passes only at its second try is listed as flaky, and has a race to mend.
  retries: process.env.CI ? 1 : 0,
  forbidOnly: Boolean(process.env.CI),
  // Upper limits for a busy machine; nothing waits for them to pass. A failed table may wait a minute for its retry.
  timeout: 480_000,
  expect: { timeout: 120_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 120_000,
    // Neither the server's zone nor UTC, so that a time rendered differently on the two sides shows up as an error.
    timezoneId: 'Asia/Kathmandu',
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
    launchOptions: {
      executablePath: chromiumOnPath(),
      args: [
        '--disable-gpu',
        '--disable-quic',
        '--no-first-run',
        '--disable-background-networking',
        '--disable-component-update',
        '--disable-sync',
        // A page lives too briefly for the optimizing compilers to pay.
        '--js-flags=--no-opt --no-maglev',
      ],
    },
  },
});
